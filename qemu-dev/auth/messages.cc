#include "qemu-dev/auth/messages.h"

#include <algorithm>

#include "qemu-dev/common/bytes.h"

namespace torusdrive::auth {

Bytes Cursor::Take(size_t count) {
  Bytes part(count);
  taken_ += count;
  if (whole()) std::copy_n(message_.data() + (taken_ - count), count, part.begin());
  return part;
}

Bytes Join(std::initializer_list<Bytes> parts) {
  Bytes joined;
  for (const Bytes& part : parts) joined.insert(joined.end(), part.begin(), part.end());
  return joined;
}

Bytes Transaction::Response(Party party, const Secret& secret, const Bytes& challenge,
                            uint32_t sequence) const {
  const bool host = party == Party::kHost;
  const std::string &own = host ? names.host : names.subsystem, &other = host ? names.subsystem : names.host;
  // The first zero says that no secure channel follows.
  const std::string text = std::string(1, 0) + (host ? "HostHost" : "Controller") + own + '\0' + other;
  const Bytes augmented = shared.empty() ? challenge : Hmac(hash, Hash(hash, shared), challenge);
  return Hmac(hash, secret.KeyFor(own),
              Join({augmented, BytesOf(sequence), BytesOf(id), {text.begin(), text.end()}}));
}

}  // namespace torusdrive::auth
