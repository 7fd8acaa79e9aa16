// The host's end of one NVMe/TCP queue. It runs one command at a time, and waits for it.
#pragma once

#include <array>
#include <optional>

#include "qemu-dev/auth/secret.h"
#include "qemu-dev/tcp/endpoint.h"
#include "qemu-dev/tcp/outbox.h"
#include "qemu-dev/tcp/pdu_reader.h"

namespace torusdrive::remote {

struct Target {
  tcp::Endpoint endpoint;
  std::string nqn;  // Empty to discover it.
  std::string host_nqn;
  std::optional<auth::Secret> secret;
  bool may_be_unlocked = false;       // Use it even if it has neither the claim nor reservations.
  std::array<uint8_t, 16> host_id{};  // Reservations belong to it, so no two emulators have the same.
};

// Every call throws std::runtime_error if the connection fails, and the queue is then of no use.
class HostQueue : private tcp::PduReader::Handler {
 public:
  static constexpr std::chrono::seconds kPatience{30};

  // Connects, and authenticates if the controller asks.
  HostQueue(const Target& target, nvme::QueueId queue, uint16_t controller = nvme::kAnyController);

  uint16_t controller() const { return controller_; }

  // The data goes the way that the opcode says.
  nvme::Completion Run(nvme::Command command, uint8_t* data = nullptr, uint32_t bytes = 0);
  // This one throws if the command fails. It gives the result.
  uint64_t Require(const char* name, const nvme::Command& command, tcp::Bytes* data = nullptr);

 private:
  void Authenticate(const Target& target);
  void OnHeader(const tcp::Pdu& pdu) override;
  void OnPdu(tcp::Pdu pdu) override;
  void SendData(const tcp::Transfer& request);
  void Finish(nvme::Completion completion);
  nvme::Completion Await();

  UniqueFd socket_;
  tcp::PduReader reader_;
  tcp::Outbox outbox_;
  tcp::Bytes buffer_ = tcp::Bytes(size_t{256} << 10);
  uint32_t most_in_pdu_ = 0;  // 0 until the handshake.
  uint16_t controller_ = 0;

  // Of the running command.
  nvme::Command command_{};
  uint8_t* data_ = nullptr;
  uint32_t bytes_ = 0, moved_ = 0;
  std::optional<nvme::Completion> completion_;
};

nvme::Command FabricsCommand(uint8_t type, uint32_t cdw10, uint32_t cdw11, uint32_t cdw12 = 0);

}  // namespace torusdrive::remote
