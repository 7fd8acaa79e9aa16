// How an engine is set up. Free of SystemC's headers.
#pragma once

#include <cstdint>
#include <string>

#include "systemc/protocol/wire.h"

namespace torusdrive::engine {

// Tells hosts apart. Each has its own registers, counters and fault page.
using HostId = uint64_t;

// The largest data of one command, and so the largest extent.
constexpr uint32_t kMaxTransferBytes = 4U << 20;

struct Options {
  std::string board = "paper";  // A built-in board's name, or the path of a TOML file.
  wire::Fidelity fidelity = wire::Fidelity::kLockstep;
  std::string simd;      // avx512, avx2 or portable. Empty picks the best that the CPU has.
  unsigned threads = 0;  // 0 uses the cores that the process may run on, up to 4.
  uint64_t namespace_blocks = 0;
  // The most of this machine's memory that registers and runs may take. 0 is most of what the process may
  // use.
  uint64_t host_memory_bytes = 0;
};

}  // namespace torusdrive::engine
