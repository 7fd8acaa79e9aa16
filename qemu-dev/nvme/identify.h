// The data of the Identify command.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "qemu-dev/nvme/command.h"

namespace torusdrive::nvme {

struct Identity {
  std::array<uint8_t, 16> uuid{};  // Gives the serial number, the subsystem's name and the namespace's id.
  std::string firmware;
};

Status Identify(const Command& command, const Identity& identity, const Namespace& space,
                uint64_t blocks_in_use, std::vector<uint8_t>& data);

nvme_firmware_slot FirmwareLog(const Identity& identity);

}  // namespace torusdrive::nvme
