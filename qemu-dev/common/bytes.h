#pragma once

#include <cstdint>
#include <vector>

namespace torusdrive {

// A structure as it goes on the wire.
template <typename Fields>
std::vector<uint8_t> BytesOf(const Fields& fields) {
  const auto* const first = reinterpret_cast<const uint8_t*>(&fields);
  return {first, first + sizeof(Fields)};
}

}  // namespace torusdrive
