// A list whose items hold their own links, so that it never uses the heap. It does not own the items.
#pragma once

namespace torusdrive::firmware {

// The base of an item, which is in at most one list at a time.
class Link {
 public:
  Link() = default;
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;

  // Takes the item out of the list that it is in.
  void Unlink() {
    previous_->next_ = next_;
    next_->previous_ = previous_;
  }

 private:
  template <typename T>
  friend class List;

  Link* previous_;
  Link* next_;
};

// NOLINTBEGIN(clang-analyzer-cplusplus.NewDelete): it misses that unlinking the first item updates ends_.
template <typename T>
class List {
 public:
  List() { ends_.previous_ = ends_.next_ = &ends_; }

  bool empty() const { return ends_.next_ == &ends_; }
  // These give null at the end of the list.
  T* First() const { return After(ends_); }
  T* After(const Link& item) const { return item.next_ == &ends_ ? nullptr : static_cast<T*>(item.next_); }

  void Append(Link& item) {
    item.previous_ = ends_.previous_;
    item.next_ = &ends_;
    ends_.previous_->next_ = &item;
    ends_.previous_ = &item;
  }

  // The list is not empty.
  T& TakeFirst() {
    Link& first = *ends_.next_;
    first.Unlink();
    return static_cast<T&>(first);
  }

 private:
  Link ends_;
};
// NOLINTEND(clang-analyzer-cplusplus.NewDelete)

}  // namespace torusdrive::firmware
