// Frames PDUs, and holds them until a socket has taken them.
#pragma once

#include <sys/uio.h>

#include <deque>
#include <utility>

#include "qemu-dev/tcp/pdu.h"

namespace torusdrive::tcp {

class Outbox {
 public:
  void SetFraming(Framing framing) { framing_ = framing; }

  // It fills in the lengths and the digests.
  template <typename Header>
  void Put(const Header& header, Bytes data = {}) {
    const auto* const first = reinterpret_cast<const uint8_t*>(&header);
    Frame({first, first + sizeof(header)}, std::move(data));
  }

  size_t bytes() const { return bytes_; }
  // The next few pieces to send.
  std::vector<iovec> Front();
  void Consume(size_t bytes);
  // Sends what the socket takes at one call. Returns 0 or an errno.
  int SendTo(int socket);

 private:
  void Frame(Bytes head, Bytes data);

  Framing framing_;
  std::deque<Bytes> pieces_;
  size_t consumed_ = 0;  // Of the first piece.
  size_t bytes_ = 0;
};

}  // namespace torusdrive::tcp
