#include "qemu-dev/auth/challenger.h"

#include <algorithm>
#include <utility>

#include "qemu-dev/common/bytes.h"

namespace torusdrive::auth {
namespace {

std::optional<uint8_t> Choose(std::initializer_list<uint8_t> wanted, const std::array<uint8_t, 30>& list,
                              size_t count) {
  const auto* const found = std::find_first_of(wanted.begin(), wanted.end(), list.begin(),
                                               list.begin() + std::min(count, list.size()));
  return found == wanted.end() ? std::nullopt : std::optional(*found);
}

}  // namespace

void Challenger::Refuse(Refusal refusal, const std::string& cause) {
  if (!failure_) failure_ = cause;
  answer_ = BytesOf(Failure{Kind::kControllerFailure, 0, transaction_.id, 1, refusal});
}

void Challenger::Take(const Bytes& message) {
  if (failure_) return;
  const auto head = Cursor(message).Take<Failure>();
  if (expected_ == Kind::kNegotiate) transaction_.id = head.transaction;
  if (head.kind == Kind::kHostFailure)
    return Refuse(Refusal::kFailed, "it does not accept the controller's answer");
  if (head.kind != expected_ || !answer_.empty())
    return Refuse(Refusal::kWrongMessage, "a message is out of turn");
  if (head.transaction != transaction_.id)
    return Refuse(Refusal::kBadPayload, "the transaction's id changed");
  if (head.kind == Kind::kNegotiate) return OnNegotiation(Cursor(message));
  if (head.kind == Kind::kReply) return OnReply(Cursor(message));
  expected_ = Kind::kNegotiate;
}

Bytes Challenger::Answer() {
  if (answer_.empty()) Refuse(Refusal::kWrongMessage, "it asked for an answer out of turn");
  return failure_ ? answer_ : std::exchange(answer_, {});
}

void Challenger::OnNegotiation(Cursor message) {
  const auto head = message.Take<Negotiation>();
  if (head.secure_channel != 0) return Refuse(Refusal::kChannelMismatch, "it asks for TLS");
  Offer offer{};
  for (unsigned i = 0; i < head.offers && offer.protocol != 1; ++i) offer = message.Take<Offer>();
  if (offer.protocol != 1) return Refuse(Refusal::kProtocolUnusable, "it does not offer DH-HMAC-CHAP");
  const std::optional<uint8_t> hash = Choose({3, 2, 1}, offer.hashes, offer.hash_count);
  // The smallest group, since a stranger can ask for this work.
  const std::optional<uint8_t> group = Choose({1, 2, 3, 0}, offer.groups, offer.group_count);
  if (!hash) return Refuse(Refusal::kHashUnusable, "it offers no SHA-2 hash");
  if (!group) return Refuse(Refusal::kGroupUnusable, "it offers no group of up to 4096 bits");

  transaction_.hash = *hash;
  key_ = KeyPair(*group);
  challenge_ = Random(HashBytes(*hash));
  sequence_ = Cursor(Random(sizeof(sequence_))).Take<uint32_t>() | 1;
  const Bytes key = key_.Public();
  const Step step{Kind::kChallenge,
                  0,
                  transaction_.id,
                  static_cast<uint8_t>(challenge_.size()),
                  0,
                  *hash,
                  *group,
                  static_cast<uint16_t>(key.size()),
                  sequence_};
  answer_ = Join({BytesOf(step), challenge_, key});
  expected_ = Kind::kReply;
}

void Challenger::OnReply(Cursor message) {
  const auto step = message.Take<Step>();
  const Bytes response = message.Take(step.hash_bytes), challenge = message.Take(step.hash_bytes);
  const std::optional<Bytes> shared = key_.Agree(message.Take(step.key_bytes));
  if (!message.whole() || !shared) return Refuse(Refusal::kBadPayload, "its reply is malformed");
  transaction_.shared = *shared;
  if (!Equal(response, transaction_.Response(Party::kHost, secrets_.host, challenge_, sequence_)))
    return Refuse(Refusal::kFailed, "its secret is wrong");

  const bool mutual = step.choice != 0;
  Bytes proof;
  if (mutual) {
    if (!secrets_.controller)
      return Refuse(Refusal::kFailed,
                    "it asks the controller for a secret, and there is no --controller-secret");
    if (challenge == challenge_) return Refuse(Refusal::kBadPayload, "it sent the challenge back");
    proof = transaction_.Response(Party::kController, *secrets_.controller, challenge, step.sequence);
  }
  answer_ =
      Join({BytesOf(Step{Kind::kControllerSuccess, 0, transaction_.id, step.hash_bytes, 0, mutual, 0, 0, 0}),
            proof});
  expected_ = mutual ? Kind::kHostSuccess : Kind::kNegotiate;
  passed_ = true;
}

}  // namespace torusdrive::auth
