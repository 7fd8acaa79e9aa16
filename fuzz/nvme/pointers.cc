#include "fuzz/nvme/pointers.h"

namespace torusdrive::fuzz {
namespace {

constexpr uint64_t kPage = 4096;
constexpr int kMostDescriptors = 4096;  // The drive's own limit.

// Each walk tells whether it found all the bytes.
class Walker {
 public:
  Walker(const Window& lists, uint64_t bytes) : lists_(lists), left_(bytes) {}

  bool Take(uint64_t address, uint64_t room) {
    const uint64_t bytes = std::min(room, left_);
    if (bytes != 0) pieces.push_back({address, bytes});
    left_ -= bytes;
    return left_ == 0;
  }

  bool Prps(uint64_t first, uint64_t second) {
    if (first % 4 != 0) return false;
    if (Take(first, kPage - first % kPage)) return true;
    if (left_ <= kPage) return second % kPage == 0 && Take(second, kPage);
    for (uint64_t at = second; at % 8 == 0 && lists_.Holds({at, 8});) {
      const uint64_t entry = WordAt(at);
      if (entry % kPage != 0) break;
      at += 8;
      if (at % kPage == 0 && left_ > kPage) {
        at = entry;
      } else if (Take(entry, kPage)) {
        return true;
      }
    }
    return false;
  }

  // A descriptor is two words. The first one counts as a segment of its own.
  bool Sgl(uint64_t address, uint64_t word) {
    Piece rest{0, 0};  // Of the segment.
    bool last = false;
    for (int count = 0; count < kMostDescriptors; ++count) {
      const uint64_t type = word >> 56, length = word & UINT32_MAX;
      if (type == 0x00) {
        if (Take(address, length)) return true;
      } else {
        if ((type != 0x20 && type != 0x30) || last || rest.bytes != 0 || length % 16 != 0) break;
        rest = {address, length};
        last = type == 0x30;
      }
      if (rest.bytes == 0 || !lists_.Holds({rest.address, 16})) break;
      address = WordAt(rest.address);
      word = WordAt(rest.address + 8);
      rest = {rest.address + 16, rest.bytes - 16};
    }
    return false;
  }

  bool Metadata(uint64_t pointer, bool is_list) {
    // The drive takes a null pointer for a forgotten one.
    if (!is_list) return pointer != 0 && pointer % 4 == 0 && Take(pointer, left_);
    return pointer % 8 == 0 && lists_.Holds({pointer, 16}) && Sgl(WordAt(pointer), WordAt(pointer + 8));
  }

  Pieces pieces;

 private:
  uint64_t WordAt(uint64_t address) const {
    return Input(&lists_.bytes[address - lists_.address], 8).Take<uint64_t>();
  }

  const Window& lists_;
  uint64_t left_;
};

}  // namespace

std::optional<Pieces> Follow(const Window& lists, const nvme::Command& command, nvme::Part part,
                             uint64_t bytes) {
  const int psdt = command.flags >> 6;
  Walker walker(lists, bytes);
  const bool found = part == nvme::Part::kMetadata ? walker.Metadata(command.metadata, psdt == 2)
                     : psdt == 0                   ? walker.Prps(command.prp1, command.prp2)
                                                   : walker.Sgl(command.prp1, command.prp2);
  return found ? std::optional(walker.pieces) : std::nullopt;
}

}  // namespace torusdrive::fuzz
