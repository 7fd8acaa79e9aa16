#include "qemu-dev/remote/host_queue.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "qemu-dev/auth/prover.h"
#include "qemu-dev/common/bytes.h"

namespace torusdrive::remote {
namespace {

using tcp::Type;

constexpr uint32_t kEntries = 32;

void CheckSocket(int error) {
  if (error == 0 || error == EINTR) return;
  throw std::system_error(error == EAGAIN ? ETIMEDOUT : error, std::generic_category(),
                          "the connection failed");
}

}  // namespace

nvme::Command FabricsCommand(uint8_t type, uint32_t cdw10, uint32_t cdw11, uint32_t cdw12) {
  nvme::Command command{};
  command.opcode = nvme_admin_fabrics;
  command.nsid = type;
  command.cdw10 = cdw10;
  command.cdw11 = cdw11;
  command.cdw12 = cdw12;
  return command;
}

HostQueue::HostQueue(const Target& target, nvme::QueueId queue, uint16_t controller)
    : socket_(tcp::Dial(target.endpoint, kPatience)) {
  outbox_.Put(tcp::Handshake{{Type::kHello, 0, 0, 0, 0}, 0, 0, tcp::kHeaderDigest | tcp::kDataDigest, 0, {}});
  Await();

  nvmf_connect_data names{};
  std::copy(target.host_id.begin(), target.host_id.end(), names.hostid);
  names.cntlid = controller;
  target.nqn.copy(names.subsysnqn, NVMF_NQN_SIZE);
  target.host_nqn.copy(names.hostnqn, NVMF_NQN_SIZE);
  tcp::Bytes data = BytesOf(names);
  const uint64_t result = Require(
      "Connect", FabricsCommand(nvme_fabrics_type_connect, uint32_t{queue} << 16, kEntries - 1), &data);
  controller_ = nvme::Bits(result, 0, 16);
  if ((result & nvme::kAuthenticate) != 0) Authenticate(target);
}

void HostQueue::Authenticate(const Target& target) {
  if (!target.secret) throw std::runtime_error("it asks for a secret; give --ssd-secret");
  auth::Prove(*target.secret, {target.host_nqn, target.nqn}, [this](tcp::Bytes message) {
    Require("authentication", FabricsCommand(nvme_fabrics_type_auth_send, auth::kProtocol, message.size()),
            &message);
    message.assign(auth::kMaxMessageBytes, 0);
    Require("authentication", FabricsCommand(nvme_fabrics_type_auth_receive, auth::kProtocol, message.size()),
            &message);
    return message;
  });
}

uint64_t HostQueue::Require(const char* name, const nvme::Command& command, tcp::Bytes* data) {
  const nvme::Completion completion =
      data == nullptr ? Run(command) : Run(command, data->data(), data->size());
  if (!Failed(completion.status)) return completion.result;
  throw std::runtime_error(
      fmt::format("it refused {} with status {:03X}h", name, static_cast<uint16_t>(completion.status)));
}

nvme::Completion HostQueue::Run(nvme::Command command, uint8_t* data, uint32_t bytes) {
  const bool in_capsule =
      command.opcode == nvme_admin_fabrics && command.direction() == nvme::Direction::kFromHost;
  command.id = (command_.id + 1) % kEntries;
  command.flags = static_cast<uint8_t>(nvme::Pointers::kSglForData) << 6;
  command.prp2 = uint64_t{in_capsule ? tcp::kInCapsule : tcp::kByTransport} << 56 | bytes;
  command_ = command;
  data_ = data;
  bytes_ = bytes;
  moved_ = in_capsule ? bytes : 0;
  outbox_.Put(tcp::CommandCapsule{{Type::kCommand, 0, 0, 0, 0}, command}, {data, data + moved_});
  return Await();
}

nvme::Completion HostQueue::Await() {
  for (completion_.reset(); !completion_;) {
    while (outbox_.bytes() != 0) CheckSocket(outbox_.SendTo(socket_.get()));
    const ssize_t bytes = recv(socket_.get(), buffer_.data(), buffer_.size(), 0);
    if (bytes <= 0) CheckSocket(bytes == 0 ? ECONNRESET : errno);
    reader_.Feed(buffer_.data(), std::max<ssize_t>(bytes, 0), *this);
  }
  return *completion_;
}

void HostQueue::OnHeader(const tcp::Pdu& pdu) {
  const auto transfer = pdu.As<tcp::Transfer>();
  const Type type = transfer.common.type;
  const auto is_next = [&](nvme::Direction direction) {
    return command_.direction() == direction && transfer.command_id == command_.id &&
           transfer.offset == moved_ && transfer.bytes != 0 && transfer.bytes <= bytes_ - moved_;
  };
  bool expected = type == Type::kWelcome;
  if (most_in_pdu_ != 0) {
    expected = (type == Type::kResponse && pdu.As<tcp::ResponseCapsule>().entry.command_id == command_.id) ||
               (type == Type::kControllerData && is_next(nvme::Direction::kToHost)) ||
               (type == Type::kReadyToTransfer && is_next(nvme::Direction::kFromHost));
  }
  if (!expected || completion_ || pdu.data_bytes != (type == Type::kControllerData ? transfer.bytes : 0))
    throw std::runtime_error(
        fmt::format("it sent a PDU of type {} that is out of place", static_cast<int>(type)));
}

void HostQueue::OnPdu(tcp::Pdu pdu) {
  const auto common = pdu.As<tcp::Common>();
  if (common.type == Type::kWelcome) {
    const auto welcome = pdu.As<tcp::Handshake>();
    if (welcome.version != 0 || welcome.alignment > 31 || welcome.limit < nvme::kPageBytes)
      throw std::runtime_error("its handshake is not valid");
    most_in_pdu_ = welcome.limit;
    reader_.SetFraming(tcp::Framing::Of(welcome));
    outbox_.SetFraming(tcp::Framing::Of(welcome));
    Finish({});
  } else if (common.type == Type::kReadyToTransfer) {
    SendData(pdu.As<tcp::Transfer>());
  } else if (common.type == Type::kControllerData) {
    if (!pdu.intact) throw std::runtime_error("its data does not match the digest");
    std::copy(pdu.data.begin(), pdu.data.end(), data_ + moved_);
    moved_ += pdu.data_bytes;
    if ((common.flags & tcp::kImpliedSuccess) != 0) Finish({});
  } else {
    const nvme::CompletionEntry entry = pdu.As<tcp::ResponseCapsule>().entry;
    Finish({static_cast<nvme::Status>(nvme::Bits(entry.status_and_phase, 1, 11)), entry.result});
  }
}

void HostQueue::Finish(nvme::Completion completion) {
  if (!Failed(completion.status) && moved_ != bytes_) throw std::runtime_error("it moved too little data");
  completion_ = completion;
}

void HostQueue::SendData(const tcp::Transfer& request) {
  for (const uint32_t end = moved_ + request.bytes; moved_ < end;) {
    const uint32_t bytes = std::min(end - moved_, most_in_pdu_);
    const uint8_t flags = moved_ + bytes == end ? tcp::kLastPdu : 0;
    outbox_.Put(tcp::Transfer{{Type::kHostData, flags, 0, 0, 0}, command_.id, request.tag, moved_, bytes, 0},
                {data_ + moved_, data_ + moved_ + bytes});
    moved_ += bytes;
  }
}

}  // namespace torusdrive::remote
