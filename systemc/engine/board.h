// A board profile: the limits and the costs of the hardware that the engine stands for.
#pragma once

#include <bitset>
#include <cstdint>
#include <string>
#include <vector>

#include "systemc/engine/units.h"
#include "systemc/protocol/wire.h"

namespace torusdrive::engine {

// One end of a transfer.
struct Link {
  uint64_t bytes_per_second;
  uint64_t latency_ns;
};

// docs/engine.md explains each field.
struct Board {
  std::string name;
  uint64_t clock_hz;
  double busy_watts;
  std::bitset<256> instructions;

  Link host, ssd, main_memory, cache;
  uint64_t main_memory_bytes;
  uint64_t paged_bytes;
  uint64_t swap_bytes;
  uint64_t cache_bytes;

  uint64_t lanes;
  Cycles operation_cycles;

  Cycles command_cycles;
  Cycles run_cycles;
  Cycles dispatch_cycles;
  Cycles operand_cycles;

  uint32_t max_extent_bytes;
  uint32_t max_list_extents;
  uint32_t max_program_bytes;
  uint32_t stack_depth;
  uint32_t max_registers;
  std::vector<wire::KeySetFamily> families;

  // Both latencies, and the bytes at the slower end's rate.
  Cycles TransferCycles(const Link& from, const Link& to, uint64_t bytes) const;
};

// Throws std::runtime_error, which names the file and the key or line at fault.
Board LoadBoard(const std::string& name_or_path);

}  // namespace torusdrive::engine
