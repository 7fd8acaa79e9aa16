// The data of the Identify command.
#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "qemu-dev/nvme/command.h"

namespace torusdrive::nvme {

struct Identity {
  std::array<uint8_t, 16> uuid{};  // Gives the serial number, the subsystem's name and the namespace's id.
  std::string firmware;
  std::optional<uint16_t> fabric_controller{};  // Its id, if it is on a fabric.

  std::string Nqn() const;
};

template <size_t kSize>
void PadWithSpaces(char (&field)[kSize], const std::string& text) {
  std::fill_n(field, kSize, ' ');
  text.copy(field, kSize);
}

Status Identify(const Command& command, const Identity& identity, const Namespace& space,
                uint64_t blocks_in_use, std::vector<uint8_t>& data);

// That of a discovery controller.
nvme_id_ctrl DiscoveryData(const Identity& identity);

nvme_firmware_slot FirmwareLog(const Identity& identity);

}  // namespace torusdrive::nvme
