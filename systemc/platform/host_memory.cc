#include "systemc/platform/host_memory.h"

#include <fmt/core.h>

#include "systemc/platform/host_limits.h"

namespace torusdrive::engine {

HostMemory::HostMemory(uint64_t budget) : budget_(budget != 0 ? budget : UsableMemory() / 8 * 7) {}

std::string HostMemory::Refusal(uint64_t bytes) const {
  return fmt::format("it needs {} bytes, and the emulator's machine can spare {}", bytes, spare());
}

}  // namespace torusdrive::engine
