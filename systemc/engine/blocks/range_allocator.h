// Hands out parts of a range of addresses.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "systemc/engine/units.h"

namespace torusdrive::engine {

// Best fit, in logarithmic time. Addresses are as aligned as the start and every size are.
class RangeAllocator {
 public:
  RangeAllocator(Address start, uint64_t bytes);

  std::optional<Address> Take(uint64_t bytes);
  // If the machine has no memory to note the gap, that is logged and lost.
  void Give(Address address, uint64_t bytes) noexcept;

 private:
  using Gaps = std::map<Address, uint64_t>;

  void AddGap(Address address, uint64_t bytes);
  void RemoveGap(Gaps::iterator gap);

  // No two gaps touch. Every entry of by_size_ is in gaps_, even after a failed allocation.
  Gaps gaps_;
  std::set<std::pair<uint64_t, Address>> by_size_;
};

}  // namespace torusdrive::engine
