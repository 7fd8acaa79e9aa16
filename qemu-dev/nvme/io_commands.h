// The I/O command set: checks a command, and says what it asks of the SSD or the engine.
#pragma once

#include <vector>

#include "qemu-dev/nvme/command.h"
#include "qemu-dev/ssd/ssd.h"

namespace torusdrive::nvme {

struct IoPlan {
  bool for_engine = false;
  uint32_t bytes = 0;  // Of data, in the opcode's direction.
  uint32_t metadata_bytes = 0;
  bool durable = false;
  // For ordinary commands.
  ssd::Operation operation = ssd::Operation::kFlush;
  ssd::BlockRange range;
};

Status PlanIo(const Command& command, const Namespace& space, bool write_cache, IoPlan& plan);

// The blocks of an ordinary command. `data` is what the host sent with it.
std::vector<ssd::BlockRange> RangesOf(const Command& command, const IoPlan& plan, const uint8_t* data);

bool ChangesBlocks(uint8_t opcode);

// Fills in the I/O half of the commands-supported log.
void ListIoCommands(nvme_cmd_effects_log& log);

}  // namespace torusdrive::nvme
