// What a fault needs to know of an I/O command.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "qemu-dev/nvme/backend.h"

namespace torusdrive::faults {

struct CommandKind {
  uint8_t opcode;
  std::string_view name;
  wire::Status media_error;  // kSuccess for a command that never goes to the medium.
};

// Null if the drive has no such I/O command.
const CommandKind* FindCommand(uint8_t opcode);
const CommandKind* FindCommand(std::string_view name);
std::string CommandNames();

// The blocks that the command names, in its fields or in its extent list.
std::vector<ssd::BlockRange> BlocksOf(const nvme::EngineRequest& request);

// Such as "write of blocks 8 to 15".
std::string Describe(uint8_t opcode, const std::vector<ssd::BlockRange>& blocks);

}  // namespace torusdrive::faults
