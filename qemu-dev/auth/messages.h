// The messages of DH-HMAC-CHAP, and the response that both sides compute.
#pragma once

#include <array>
#include <cstring>
#include <initializer_list>

#include "qemu-dev/auth/secret.h"

namespace torusdrive::auth {

// CDW10 of Authentication Send and Receive.
constexpr uint32_t kProtocol = 0xE9010100;
constexpr uint32_t kMaxMessageBytes = 4096;

// A message's type, and then its id.
enum class Kind : uint16_t {
  kNegotiate = 0x0000,
  kChallenge = 0x0101,
  kReply = 0x0201,
  kControllerSuccess = 0x0301,
  kHostSuccess = 0x0401,
  kHostFailure = 0xF000,
  kControllerFailure = 0xF100,
};

enum class Refusal : uint8_t {
  kFailed = 1,
  kProtocolUnusable = 2,
  kChannelMismatch = 3,
  kHashUnusable = 4,
  kGroupUnusable = 5,
  kBadPayload = 6,
  kWrongMessage = 7,
};

// `Offer`s follow it.
struct Negotiation {
  Kind kind;
  uint16_t reserved;
  uint16_t transaction;
  uint8_t secure_channel;
  uint8_t offers;
};

struct Offer {
  uint8_t protocol;  // 1 is DH-HMAC-CHAP.
  uint8_t reserved;
  uint8_t hash_count, group_count;
  std::array<uint8_t, 30> hashes, groups;
};
static_assert(sizeof(Offer) == 64);

struct Failure {
  Kind kind;
  uint16_t reserved;
  uint16_t transaction;
  uint8_t code;  // Always 1.
  Refusal refusal;
};

// The head of every other message. Its values follow: challenges and responses, and then a public key.
struct Step {
  Kind kind;
  uint16_t reserved0;
  uint16_t transaction;
  uint8_t hash_bytes;
  uint8_t reserved1;
  uint8_t choice;  // A challenge's hash. In the others, whether the controller is to prove itself too.
  uint8_t group;
  uint16_t key_bytes;
  uint32_t sequence;
};
static_assert(sizeof(Step) == 16);

// Takes a message apart. Past its end it gives zeros, and is no longer whole.
class Cursor {
 public:
  explicit Cursor(const Bytes& message) : message_(message) {}

  Bytes Take(size_t count);
  template <typename Fields>
  Fields Take() {
    Fields fields;
    std::memcpy(&fields, Take(sizeof(fields)).data(), sizeof(fields));
    return fields;
  }
  bool whole() const { return taken_ <= message_.size(); }

 private:
  const Bytes& message_;
  size_t taken_ = 0;
};

Bytes Join(std::initializer_list<Bytes> parts);

struct Names {
  std::string host, subsystem;
};

enum class Party { kHost, kController };

// What one exchange has settled.
struct Transaction {
  Bytes Response(Party party, const Secret& secret, const Bytes& challenge, uint32_t sequence) const;

  Names names;
  uint16_t id = 0;
  uint8_t hash = 0;
  Bytes shared{};  // From Diffie-Hellman, if there is a group.
};

}  // namespace torusdrive::auth
