// A counted reference. std::shared_ptr needs a compiled C++ library, which a soft core lacks.
#pragma once

#include <cstdint>
#include <utility>

namespace torusdrive::firmware {

// clang-tidy's analyzer cannot follow a count of references, so it must not see where a box goes.
#ifdef __clang_analyzer__
[[gnu::returns_nonnull]] void* Untracked(void* box);
#else
[[gnu::always_inline]] inline void* Untracked(void* box) { return box; }
#endif

template <typename T>
class Shared {
 public:
  template <typename... Args>
  static Shared Make(Args&&... args) {
    Shared made;
    made.box_ = static_cast<Box*>(Untracked(new Box{T{std::forward<Args>(args)...}}));
    return made;
  }

  Shared() = default;
  Shared(const Shared& other) : box_(other.box_) {
    if (box_ != nullptr) ++box_->references;
  }
  Shared(Shared&& other) noexcept : box_(std::exchange(other.box_, nullptr)) {}
  Shared& operator=(Shared other) noexcept {
    std::swap(box_, other.box_);
    return *this;
  }
  ~Shared() {
    if (box_ != nullptr && --box_->references == 0) Delete(box_);
  }

  T& operator*() const { return box_->value; }
  T* operator->() const { return &box_->value; }
  explicit operator bool() const { return box_ != nullptr; }
  bool operator==(const Shared& other) const { return box_ == other.box_; }
  // Whether there is no other reference to its object.
  bool IsUnique() const { return box_->references == 1; }

 private:
  struct Box {
    T value;
    uint32_t references = 1;
  };

  // Not inline, since references end in many places, and a soft core's instruction cache is small.
  [[gnu::noinline]] static void Delete(Box* box) { delete static_cast<Box*>(Untracked(box)); }

  Box* box_ = nullptr;
};

}  // namespace torusdrive::firmware
