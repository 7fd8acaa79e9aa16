// The protocol data units of NVMe/TCP.
#pragma once

#include <array>
#include <cstring>
#include <stdexcept>
#include <string>
#include <vector>

#include "qemu-dev/nvme/command.h"

namespace torusdrive::tcp {

using Bytes = std::vector<uint8_t>;

enum class Type : uint8_t {
  kHello = 0,    // ICReq
  kWelcome = 1,  // ICResp
  kHostTermination = 2,
  kControllerTermination = 3,
  kCommand = 4,
  kResponse = 5,
  kHostData = 6,
  kControllerData = 7,
  kReadyToTransfer = 9,
};

constexpr uint8_t kHeaderDigest = 1, kDataDigest = 2, kLastPdu = 4, kImpliedSuccess = 8;
// The last byte of an SGL descriptor.
constexpr uint8_t kInCapsule = 0x01, kByTransport = 0x5A;
constexpr size_t kDigestBytes = 4;

struct Common {
  Type type;
  uint8_t flags;
  uint8_t header_bytes;
  uint8_t data_offset;
  uint32_t bytes;
};

struct Handshake {
  Common common;
  uint16_t version;
  uint8_t alignment;  // Of data, in dwords, less one.
  uint8_t digests;
  uint32_t limit;  // A host's on R2Ts, or a controller's on the data in a PDU.
  std::array<uint8_t, 112> reserved;
};
static_assert(sizeof(Handshake) == 128);

enum class Fatal : uint16_t {
  kInvalidField = 1,
  kSequence = 2,
  kHeaderDigest = 3,
  kOutOfRange = 4,
  kLimitExceeded = 5,
  kUnsupported = 6,
};

struct Termination {
  Common common;
  Fatal status;
  uint16_t field;  // The offset of the one at fault.
  std::array<uint8_t, 12> reserved;
};
static_assert(sizeof(Termination) == 24);

struct CommandCapsule {
  Common common;
  nvme::Command command;
};
static_assert(sizeof(CommandCapsule) == 72);

struct ResponseCapsule {
  Common common;
  nvme::CompletionEntry entry;
};
static_assert(sizeof(ResponseCapsule) == 24);

// Data in either direction, or a request for it.
struct Transfer {
  Common common;
  uint16_t command_id;
  uint16_t tag;
  uint32_t offset;
  uint32_t bytes;
  uint32_t reserved;
};
static_assert(sizeof(Transfer) == 24);

// What the handshake has settled for one direction.
struct Framing {
  uint8_t digests = 0;
  size_t alignment = 4;

  static Framing Of(const Handshake& peer) { return {peer.digests, (size_t{peer.alignment} + 1) * 4}; }
  // Those that a PDU of this type carries.
  uint8_t DigestsOf(Type type, bool has_data) const {
    return type < Type::kCommand ? 0 : digests & (has_data ? kHeaderDigest | kDataDigest : kHeaderDigest);
  }
};

struct Pdu {
  template <typename Header>
  Header As() const {
    Header fields;
    std::memcpy(&fields, header.data(), sizeof(fields));
    return fields;
  }

  std::array<uint8_t, sizeof(Handshake)> header{};
  uint32_t data_bytes = 0;
  Bytes data;
  bool intact = true;  // The data matches its digest.
};

// It ends the connection.
struct ProtocolError : std::runtime_error {
  ProtocolError(Fatal status, size_t field, const std::string& what)
      : std::runtime_error(what), status(status), field(field) {}

  Fatal status;
  uint16_t field;
};

uint32_t Digest(const uint8_t* data, size_t bytes);

}  // namespace torusdrive::tcp
