// Memory for keys and other large arrays.
#pragma once

#include <cstddef>
#include <cstdint>

namespace torusdrive::kernels {

inline constexpr size_t kHugePageBytes = size_t{2} << 20;

// Zeroed, page-aligned memory that asks for huge pages, and goes back to the system when destroyed.
// Pages become resident only when they are touched.
class HugeBuffer {
 public:
  HugeBuffer() = default;
  // Throws std::bad_alloc.
  explicit HugeBuffer(size_t bytes);
  ~HugeBuffer();
  HugeBuffer(HugeBuffer&& other) noexcept;
  HugeBuffer& operator=(HugeBuffer&& other) noexcept;

  template <typename T>
  T* As() const {
    return static_cast<T*>(data_);
  }
  // The first start of a huge page, in a buffer with 2 * kHugePageBytes to spare. Within a huge page, arrays
  // cover the second-level cache evenly, where scattered pages would collide.
  template <typename T>
  T* FromHugePage() const {
    return As<T>() + -reinterpret_cast<uintptr_t>(data_) % kHugePageBytes / sizeof(T);
  }
  size_t bytes() const { return bytes_; }

 private:
  void* data_ = nullptr;
  size_t bytes_ = 0;
};

}  // namespace torusdrive::kernels
