#include "qemu-dev/common/mailbox.h"

#include <poll.h>
#include <sys/eventfd.h>

#include "qemu-dev/common/system_error.h"

namespace torusdrive {

Mailbox::Mailbox() : wakeup_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (!wakeup_.valid()) ThrowErrno("cannot create an eventfd");
}

void Mailbox::Post(std::function<void()> letter) {
  bool first = false;
  {
    const std::lock_guard lock(mutex_);
    first = letters_.empty();
    letters_.push_back(std::move(letter));
  }
  if (first) eventfd_write(wakeup_.get(), 1);
}

void Mailbox::AwaitAndDeliver() {
  pollfd letters{fd(), POLLIN, 0};
  poll(&letters, 1, -1);
  Deliver();
}

void Mailbox::Deliver() {
  // Cleared before the letters are taken, so that no wake-up is lost.
  eventfd_t ignored = 0;
  eventfd_read(wakeup_.get(), &ignored);
  std::vector<std::function<void()>> letters;
  {
    const std::lock_guard lock(mutex_);
    letters.swap(letters_);
  }
  for (const auto& letter : letters) letter();
}

}  // namespace torusdrive
