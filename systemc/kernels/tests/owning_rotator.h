// A rotator that makes and keeps its own copy of the key.
#pragma once

#include "systemc/kernels/blind_rotator.h"
#include "systemc/kernels/huge_buffer.h"

namespace torusdrive::kernels {

// More than twice as many as share a pass over the key, and a multiple of none of the tests' numbers of
// threads.
inline constexpr size_t kManyLanes = 17;

struct KeyCopy {
  KeyCopy(const Shape& shape, const uint64_t* bkntt, ThreadPool& pool) : copy(KeyCopyBytes(shape)) {
    MakeKeyCopy(copy.As<void>(), shape, bkntt, pool);
  }

  HugeBuffer copy;
};

template <typename Word>
struct OwningRotator : KeyCopy, BlindRotatorOf<Word> {
  OwningRotator(const Shape& shape, const uint64_t* bkntt, ThreadPool& pool)
      : KeyCopy(shape, bkntt, pool), BlindRotatorOf<Word>(shape, bkntt, copy.As<void>(), pool) {}
};

}  // namespace torusdrive::kernels
