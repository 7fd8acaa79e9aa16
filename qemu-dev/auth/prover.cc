#include "qemu-dev/auth/prover.h"

#include <stdexcept>

#include "qemu-dev/common/bytes.h"

namespace torusdrive::auth {

void Prove(const Secret& secret, const Names& names, const std::function<Bytes(const Bytes&)>& ask) {
  constexpr uint16_t kId = 1;
  const Bytes answer = ask(Join({BytesOf(Negotiation{Kind::kNegotiate, 0, kId, 0, 1}),
                                 BytesOf(Offer{1, 0, 3, 4, {1, 2, 3}, {0, 1, 2, 3}})}));
  Cursor message(answer);
  const auto step = message.Take<Step>();
  const Bytes challenge = message.Take(step.hash_bytes), other = message.Take(step.key_bytes);
  if (step.kind != Kind::kChallenge || !message.whole() || step.choice == 0 || step.choice > kLastHash ||
      step.group > kLastGroup || challenge.size() != HashBytes(step.choice)) {
    throw std::runtime_error("it sent no challenge that DH-HMAC-CHAP allows");
  }
  const KeyPair pair(step.group);
  const std::optional<Bytes> shared = pair.Agree(other);
  if (!shared) throw std::runtime_error("its Diffie-Hellman key is not in its group");

  const Transaction transaction{names, kId, step.choice, *shared};
  const Bytes key = pair.Public();
  const Bytes verdict = ask(Join(
      {BytesOf(Step{Kind::kReply, 0, kId, step.hash_bytes, 0, 0, 0, static_cast<uint16_t>(key.size()), 0}),
       transaction.Response(Party::kHost, secret, challenge, step.sequence), Bytes(challenge.size()), key}));
  if (Cursor(verdict).Take<Kind>() != Kind::kControllerSuccess)
    throw std::runtime_error("it refused the secret");
}

}  // namespace torusdrive::auth
