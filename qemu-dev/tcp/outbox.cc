#include "qemu-dev/tcp/outbox.h"

#include <sys/socket.h>

#include <cerrno>

namespace torusdrive::tcp {
namespace {

constexpr size_t kPiecesAtOnce = 64;

void AppendDigest(const Bytes& of, Bytes& to) {
  const uint32_t digest = Digest(of.data(), of.size());
  for (size_t byte = 0; byte < kDigestBytes; ++byte) to.push_back(digest >> 8 * byte);
}

}  // namespace

void Outbox::Frame(Bytes head, Bytes data) {
  Common common{};
  std::memcpy(&common, head.data(), sizeof(common));
  const uint8_t digests = framing_.DigestsOf(common.type, !data.empty());
  size_t start = head.size() + ((digests & kHeaderDigest) != 0 ? kDigestBytes : 0);
  if (!data.empty() && common.type >= Type::kCommand) {
    start = (start + framing_.alignment - 1) / framing_.alignment * framing_.alignment;
    common.data_offset = start;
  }
  Bytes tail;
  if ((digests & kDataDigest) != 0) AppendDigest(data, tail);
  common.flags |= digests;
  common.header_bytes = head.size();
  common.bytes = start + data.size() + tail.size();
  std::memcpy(head.data(), &common, sizeof(common));
  if ((digests & kHeaderDigest) != 0) AppendDigest(head, head);
  head.resize(start);
  bytes_ += common.bytes;
  for (Bytes* piece : {&head, &data, &tail}) {
    if (!piece->empty()) pieces_.push_back(std::move(*piece));
  }
}

std::vector<iovec> Outbox::Front() {
  std::vector<iovec> front;
  for (Bytes& piece : pieces_) {
    const size_t skipped = front.empty() ? consumed_ : 0;
    front.push_back({piece.data() + skipped, piece.size() - skipped});
    if (front.size() == kPiecesAtOnce) break;
  }
  return front;
}

void Outbox::Consume(size_t bytes) {
  bytes_ -= bytes;
  consumed_ += bytes;
  for (; !pieces_.empty() && consumed_ >= pieces_.front().size(); pieces_.pop_front())
    consumed_ -= pieces_.front().size();
}

int Outbox::SendTo(int socket) {
  std::vector<iovec> front = Front();
  msghdr message{};
  message.msg_iov = front.data();
  message.msg_iovlen = front.size();
  const ssize_t sent = sendmsg(socket, &message, MSG_NOSIGNAL);
  if (sent < 0) return errno;
  Consume(sent);
  return 0;
}

}  // namespace torusdrive::tcp
