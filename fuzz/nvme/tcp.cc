// Streams of bytes on four NVMe/TCP connections, between which the backend answers and time passes.
#include <array>

#include "fuzz/nvme/backend.h"
#include "qemu-dev/common/log.h"
#include "qemu-dev/tests/tcp_host.h"

namespace torusdrive::fuzz {
namespace {

// The low two bits of a step choose the connection. kSend takes a length and bytes, and kFill a length of
// zeros.
enum Step : uint8_t { kSend = 0, kFill = 4, kRead = 8, kFinish = 12, kClose = 16, kWait = 20, kSteps = 24 };

class Bench {
 public:
  explicit Bench(bool guarded) : guarded_(guarded), subsystem_(drive_, mailbox_, {}, SecretsIf(guarded)) {}

  void Do(uint8_t step, Input& input) {
    const size_t index = step % 4;
    Peer& peer =
        peers_[index] ? *peers_[index] : peers_[index].emplace(Peer{subsystem_.Open({}, {}, now_), {}});
    const auto kind = static_cast<Step>(step % kSteps - index);
    if (kind == kSend || kind == kFill) {
      Bytes bytes(input.Take<uint16_t>());
      for (size_t i = 0; kind == kSend && i < bytes.size() && !input.Empty(); ++i) bytes[i] = input.Take();
      peer.link.connection.Receive(bytes.data(), bytes.size());
    }
    if (kind == kRead) Read(peer);
    if (kind == kFinish) backend_.Finish(index, input.Take());
    if (kind == kWait) now_ += std::chrono::seconds(input.Take());
    Require(peer.link.connection.outbox().bytes() < 9 << 20, "replies pile up");
    if (kind == kClose) Close(index);
    Settle();
    Require(!guarded_ || (backend_.Idle() && subsystem_.Survey().hosts.empty()),
            "a stranger has a controller");
  }

  // Gives whether some command has succeeded.
  bool End() {
    for (size_t index = 0; index < peers_.size(); ++index) Close(index);
    for (Settle(); !backend_.Idle(); Settle()) backend_.Finish(0, 0);
    Require(subsystem_.Idle() && !subsystem_.Survey().claimed, "a controller has outlived its host");
    return succeeded_;
  }

 private:
  struct Peer {
    fabrics::Link& link;
    test::Replies replies;
  };

  static std::optional<auth::Secrets> SecretsIf(bool guarded) {
    static const auth::Secret secret = auth::Secret::Parse(test::kTestSecret);
    return guarded ? std::optional(auth::Secrets{secret, secret}) : std::nullopt;
  }

  // A malformed reply throws, which is a crash.
  void Read(Peer& peer) {
    peer.replies.Take(peer.link.connection);
    for (const tcp::Pdu& pdu : std::exchange(peer.replies.pdus, {})) {
      Require(pdu.intact, "a reply does not match its digest");
      const auto response = pdu.As<tcp::ResponseCapsule>();
      succeeded_ |= response.common.type == tcp::Type::kResponse && response.entry.status_and_phase == 0;
    }
  }

  void Close(size_t index) {
    std::optional<Peer>& peer = peers_[index];
    if (!peer) return;
    Read(*peer);
    subsystem_.Close(peer->link);
    peer.reset();
  }

  void Settle() {
    mailbox_.Deliver();
    subsystem_.Service(now_);
  }

  bool guarded_;
  Mailbox mailbox_;
  ScriptedBackend backend_{false};
  test::SharedDrive drive_{backend_};
  fabrics::Subsystem subsystem_;
  fabrics::Clock::time_point now_;
  std::array<std::optional<Peer>, 4> peers_;
  bool succeeded_ = false;
};

// Long runs of zeros become fills, so that inputs stay short and mutations land in fields.
void Send(Script& script, uint8_t connection, const Bytes& bytes) {
  for (auto at = bytes.begin(); at != bytes.end();) {
    const auto zeros = std::search_n(at, bytes.end(), 48, 0);
    const auto after = std::find_if(zeros, bytes.end(), [](uint8_t byte) { return byte != 0; });
    script.Put<uint8_t, uint16_t>(kSend + connection, zeros - at).Append(&*at, zeros - at);
    if (after != zeros) script.Put<uint8_t, uint16_t>(kFill + connection, after - zeros);
    at = after;
  }
}

Script Session(uint8_t digests) {
  test::TcpHost admin(digests), io(digests);
  const std::string nqn = nvme::Identity().Nqn();
  Script script;
  script.Put(uint8_t{0});
  for (const Bytes& pdu :
       {admin.Hello(), admin.Connect(nqn, "a", 0, 0xFFFF, 9000), admin.Enable(), admin.Command(0x0C, {}),
        admin.Command(0x06, {0, 1, 0, 0}, 4096), admin.Command(0x09, {0, 0xC0, 1, 0})}) {
    Send(script, 0, pdu);
  }
  for (const Bytes& pdu :
       {io.Hello(), io.Connect(nqn, "a", 1, 1), io.Command(0x01, {1, 0, 0, 0}, 0, Bytes(4096)),
        io.Command(0x01, {1, 5, 0, 1}, 8192), io.Data(0, Bytes(4096)), io.Data(4096, Bytes(4096)),
        io.Command(0x02, {1, 0, 0, 0}, 4096), io.Command(0x86, {1, 4, 0, 0}, 16)}) {
    Send(script, 1, pdu);
  }
  script.Put(kFinish, uint8_t{0}, kFinish, uint8_t{0}, uint8_t{kRead + 1}, kWait, uint8_t{1});
  for (const Bytes& pdu :
       {admin.Command(0x08, {0, 5 << 16 | 1, 0, 0}), admin.Command(0x7F, {0, 0, 0x14, 0x464001}),
        admin.Command(0x7F, {4, 0, 0x1C, 0}), admin.Command(0x7F, {0, 0, 0x14, 0})}) {
    Send(script, 0, pdu);
  }
  return script;
}

Script Stranger() {
  test::TcpHost host, browser;
  const Bytes offer = auth::Join({BytesOf(auth::Negotiation{auth::Kind::kNegotiate, 0, 1, 0, 1}),
                                  BytesOf(auth::Offer{1, 0, 1, 1, {1}, {0}})});
  const Bytes reply =
      auth::Join({BytesOf(auth::Step{auth::Kind::kReply, 0, 1, 32, 0, 1, 0, 0, 1}), Bytes(64)});
  Script script;
  script.Put(uint8_t{1});
  for (const Bytes& pdu : {host.Hello(), host.Connect(nvme::Identity().Nqn(), "a"),
                           host.Command(0x7F, {5, auth::kProtocol, 72, 0}, 0, offer),
                           host.Command(0x7F, {6, auth::kProtocol, 512, 0}, 512),
                           host.Command(0x7F, {5, auth::kProtocol, 80, 0}, 0, reply), host.Enable()}) {
    Send(script, 0, pdu);
  }
  for (const Bytes& pdu : {browser.Hello(), browser.Connect(NVME_DISC_SUBSYS_NAME, "a"), browser.Enable(),
                           browser.Command(0x02, {0, 511 << 16 | 0x70, 0, 0}, 2048)}) {
    Send(script, 1, pdu);
  }
  return script;
}

}  // namespace

bool Run(Input input) {
  [[maybe_unused]] static const bool quiet = (logging::Start("off"), true);
  Bench bench(input.Take() % 2 != 0);
  while (!input.Empty()) bench.Do(input.Take(), input);
  return bench.End();
}

std::vector<Script> Seeds() { return {Session(0), Session(3), Stranger()}; }

}  // namespace torusdrive::fuzz
