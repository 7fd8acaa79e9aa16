// The cache memory: the BRAM in which the module processor works.
#pragma once

#include "systemc/engine/blocks/sockets.h"
#include "systemc/kernels/huge_buffer.h"

namespace torusdrive::engine {

// A scratchpad: firmware/cache_layout.h says what lies where.
class Cache : public sc_core::sc_module {
  kernels::HugeBuffer storage_;

 public:
  Cache(const sc_core::sc_module_name& name, uint64_t bytes)
      : sc_module(name), storage_(bytes), socket("socket", storage_.As<uint8_t>(), bytes) {}

  MemoryTarget socket;
};

}  // namespace torusdrive::engine
