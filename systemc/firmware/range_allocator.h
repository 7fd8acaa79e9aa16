// Hands out parts of a range of addresses.
#pragma once

#include <cstdint>
#include <optional>
#include <set>

namespace torusdrive::firmware {

// Best fit, in logarithmic time. Addresses are as aligned as the start and every size are.
class RangeAllocator {
 public:
  RangeAllocator(uint64_t start, uint64_t bytes);

  std::optional<uint64_t> Take(uint64_t bytes);
  void Give(uint64_t address, uint64_t bytes);

 private:
  struct Gap;
  struct IsSmaller {
    bool operator()(const Gap* a, const Gap* b) const {
      return a->bytes != b->bytes ? a->bytes < b->bytes : a->address < b->address;
    }
  };
  using BySize = std::set<const Gap*, IsSmaller>;

  // It grows and shrinks where it is in the sets, which costs far less than taking it out and putting it
  // back.
  struct Gap {
    bool operator<(const Gap& other) const { return address < other.address; }

    mutable uint64_t address, bytes;
    mutable BySize::iterator place{};
  };
  using Gaps = std::set<Gap>;

  void Resize(const Gap& gap, uint64_t address, uint64_t bytes);
  void Remove(Gaps::iterator gap);

  Gaps gaps_;  // No two of them touch.
  BySize by_size_;
};

}  // namespace torusdrive::firmware
