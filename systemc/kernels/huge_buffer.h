// Memory for keys and other large arrays.
#pragma once

#include <cstddef>

namespace torusdrive::kernels {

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
  size_t bytes() const { return bytes_; }

 private:
  void* data_ = nullptr;
  size_t bytes_ = 0;
};

}  // namespace torusdrive::kernels
