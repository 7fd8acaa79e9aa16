#include "qemu-dev/tests/vfio_client.h"

#include <linux/vfio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>

#include <array>

#include "qemu-dev/common/system_error.h"

namespace torusdrive::test {
namespace {

constexpr uint16_t kVersion = 1, kDmaMap = 2, kSetIrqs = 8, kRegionRead = 9, kRegionWrite = 10, kReset = 13;
constexpr time_t kPatienceSeconds = 60;

struct Header {
  uint16_t id, command;
  uint32_t bytes, flags, error;
};

void Receive(int socket, void* data, size_t bytes) {
  if (bytes == 0) return;
  const ssize_t received = recv(socket, data, bytes, MSG_WAITALL);
  if (received < 0 && errno == EAGAIN) throw std::logic_error("the emulator does not answer");
  if (received != static_cast<ssize_t>(bytes)) throw std::runtime_error("the emulator hung up");
}

}  // namespace

VfioClient::VfioClient(const std::string& path, Caller caller)
    : socket_(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  const timeval patience{kPatienceSeconds, 0};
  setsockopt(socket_.get(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
  sockaddr_un address{AF_UNIX, {}};
  path.copy(address.sun_path, sizeof(address.sun_path) - 1);
  const auto call = [&] {
    return connect(socket_.get(), reinterpret_cast<sockaddr*>(&address), sizeof(address));
  };
  int status = -1;
  if (caller == Caller::kThisProcess) {
    status = call();
  } else if (const pid_t child = fork(); child == 0) {
    _exit(call());
  } else if (child > 0) {
    waitpid(child, &status, 0);
  }
  if (status != 0) ThrowErrno(path);
}

Bytes VfioClient::Call(uint16_t command, const std::vector<uint32_t>& body, int fd, size_t trim) {
  yields_ = 0;
  const size_t body_bytes = body.size() * 4 - trim;
  Header header{0, command, static_cast<uint32_t>(sizeof(Header) + body_bytes), 0, 0};
  std::array<iovec, 2> parts{{{&header, sizeof(header)}, {const_cast<uint32_t*>(body.data()), body_bytes}}};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr message{};
  message.msg_iov = parts.data();
  message.msg_iovlen = parts.size();
  if (fd >= 0) {
    message.msg_control = control.data();
    message.msg_controllen = control.size();
    auto* const rights = reinterpret_cast<cmsghdr*>(control.data());
    rights->cmsg_len = CMSG_LEN(sizeof(int));
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    std::memcpy(CMSG_DATA(rights), &fd, sizeof(fd));
  }
  if (sendmsg(socket_.get(), &message, MSG_NOSIGNAL) < 0) ThrowErrno("sendmsg");
  Receive(socket_.get(), &header, sizeof(header));
  Bytes reply(header.bytes - sizeof(header));
  Receive(socket_.get(), reply.data(), reply.size());
  if (header.error != 0) throw std::runtime_error("the emulator refused message " + std::to_string(command));
  return reply;
}

void VfioClient::Handshake() { Call(kVersion, {0}); }

void VfioClient::Map(const Ram& ram, bool shared) {
  constexpr uint32_t kReadWrite = 3;
  Call(kDmaMap, {32, kReadWrite, 0, 0, 0, Ram::kBase >> 32, Ram::kBytes, 0}, shared ? ram.fd() : -1);
}

void VfioClient::SetInterrupt(uint32_t vector, int eventfd) {
  Call(kSetIrqs,
       {20, VFIO_IRQ_SET_DATA_EVENTFD | VFIO_IRQ_SET_ACTION_TRIGGER, VFIO_PCI_MSIX_IRQ_INDEX, vector, 1},
       eventfd);
}

void VfioClient::ResetDevice() { Call(kReset, {}); }

uint32_t VfioClient::ReadRegion(uint32_t region, uint64_t offset, uint32_t bytes) {
  const Bytes reply = Call(kRegionRead, {static_cast<uint32_t>(offset), 0, region, bytes});
  uint32_t value = 0;
  std::memcpy(&value, &reply.at(16), bytes);
  return value;
}

void VfioClient::WriteRegion(uint32_t region, uint64_t offset, uint32_t value, uint32_t bytes) {
  Call(kRegionWrite, {static_cast<uint32_t>(offset), 0, region, bytes, value}, -1, 4 - bytes);
}

bool VfioClient::Yield() {
  constexpr unsigned kMicroseconds = 100;
  usleep(kMicroseconds);
  return ++yields_ < kPatienceSeconds * 1000000 / kMicroseconds;
}

}  // namespace torusdrive::test
