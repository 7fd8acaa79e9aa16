// Numbers the registers that a program names, so that later stages can keep what they know of each in an
// array.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace torusdrive::firmware {

// A hash table in which each bucket is a digital search tree on the id's remaining bits. Ids that are close
// together are found in one step, and no choice of ids makes a search take more than 33.
class Numbering {
 public:
  static uint64_t HeapBytes(size_t most) {
    return uint64_t{most} * sizeof(Node) + 2 * Buckets(most) * sizeof(void*);
  }

  // It has room for `most` registers.
  explicit Numbering(size_t most) : mask_(Buckets(most) - 1), roots_(2 * Buckets(most)) {
    nodes_.reserve(most);
  }

  // The numbers count from 0 in the order of the first calls. A sample and a table may have the same id.
  uint32_t NumberOf(uint32_t id, bool is_table) {
    Node** link = &roots_[2 * (id & mask_) + is_table];
    for (uint32_t bit = mask_ + 1; *link != nullptr && (*link)->id != id; bit <<= 1)
      link = &(*link)->children[(id & bit) != 0];
    if (*link == nullptr) *link = &nodes_.emplace_back(Node{id, {}});
    return static_cast<uint32_t>(*link - nodes_.data());
  }

  size_t size() const { return nodes_.size(); }

 private:
  struct Node {
    uint32_t id;
    std::array<Node*, 2> children;
  };

  // A power of two. A program names most of its registers several times.
  static size_t Buckets(size_t most) {
    size_t buckets = 1;
    while (buckets < most / 8) buckets *= 2;
    return buckets;
  }

  const uint32_t mask_;
  std::vector<Node*> roots_;
  std::vector<Node> nodes_;
};

}  // namespace torusdrive::firmware
