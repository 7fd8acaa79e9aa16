// Where a command's PRPs or SGLs point, by NVMe 1.4. It shares no code with the drive.
#pragma once

#include <optional>
#include <vector>

#include "fuzz/target.h"
#include "qemu-dev/nvme/command.h"

namespace torusdrive::fuzz {

struct Piece {
  uint64_t address;
  uint64_t bytes;
};
using Pieces = std::vector<Piece>;

// The memory in which lists may lie.
struct Window {
  uint64_t address;
  const Bytes& bytes;

  bool Holds(const Piece& piece) const {
    return piece.address >= address && __uint128_t{piece.address} + piece.bytes <= address + bytes.size();
  }
};

// The pieces that hold the `bytes` of one part, in order. Nothing if the pointers are malformed.
std::optional<Pieces> Follow(const Window& lists, const nvme::Command& command, nvme::Part part,
                             uint64_t bytes);

}  // namespace torusdrive::fuzz
