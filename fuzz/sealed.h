// Repairs a checksum, which a fuzzer would never guess.
#pragma once

#include <zlib.h>

namespace torusdrive::fuzz {

// For a structure that ends with the CRC-32 of its other bytes.
template <typename T>
T Sealed(T structure) {
  structure.checksum = crc32(0, reinterpret_cast<const Bytef*>(&structure), sizeof(T) - 4);
  return structure;
}

}  // namespace torusdrive::fuzz
