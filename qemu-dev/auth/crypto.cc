#include "qemu-dev/auth/crypto.h"

#include <openssl/core_names.h>
#include <openssl/dh.h>
#include <openssl/err.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>

#include <array>
#include <stdexcept>
#include <string>

namespace torusdrive::auth {
namespace {

using Context = std::unique_ptr<EVP_PKEY_CTX, decltype(&EVP_PKEY_CTX_free)>;

void Require(bool worked) {
  if (!worked)
    throw std::runtime_error(std::string("OpenSSL: ") + ERR_error_string(ERR_get_error(), nullptr));
}

const EVP_MD* Algorithm(uint8_t hash) {
  return std::array{EVP_sha256, EVP_sha384, EVP_sha512}.at(hash - 1)();
}

}  // namespace

Bytes Hash(uint8_t hash, const Bytes& message) {
  Bytes digest(HashBytes(hash));
  Require(EVP_Digest(message.data(), message.size(), digest.data(), nullptr, Algorithm(hash), nullptr) == 1);
  return digest;
}

Bytes Hmac(uint8_t hash, const Bytes& key, const Bytes& message) {
  Bytes digest(HashBytes(hash));
  Require(HMAC(Algorithm(hash), key.data(), static_cast<int>(key.size()), message.data(), message.size(),
               digest.data(), nullptr) != nullptr);
  return digest;
}

Bytes Random(size_t bytes) {
  Bytes random(bytes);
  Require(RAND_bytes(random.data(), static_cast<int>(bytes)) == 1);
  return random;
}

bool Equal(const Bytes& a, const Bytes& b) {
  return a.size() == b.size() && CRYPTO_memcmp(a.data(), b.data(), a.size()) == 0;
}

KeyPair::KeyPair(uint8_t group) {
  if (group == 0) return;
  const Context context(EVP_PKEY_CTX_new_from_name(nullptr, "DH", nullptr), EVP_PKEY_CTX_free);
  const char* const name = std::array{"ffdhe2048", "ffdhe3072", "ffdhe4096"}.at(group - 1);
  EVP_PKEY* key = nullptr;
  Require(context && EVP_PKEY_keygen_init(context.get()) == 1 &&
          EVP_PKEY_CTX_set_group_name(context.get(), name) == 1 &&
          EVP_PKEY_generate(context.get(), &key) == 1);
  key_.reset(key, EVP_PKEY_free);
}

Bytes KeyPair::Public() const {
  if (!key_) return {};
  Bytes value(EVP_PKEY_get_size(key_.get()));
  Require(EVP_PKEY_get_octet_string_param(key_.get(), OSSL_PKEY_PARAM_ENCODED_PUBLIC_KEY, value.data(),
                                          value.size(), nullptr) == 1);
  return value;
}

std::optional<Bytes> KeyPair::Agree(const Bytes& other) const {
  if (!key_) return other.empty() ? std::optional(Bytes{}) : std::nullopt;
  const std::shared_ptr<EVP_PKEY> peer(EVP_PKEY_new(), EVP_PKEY_free);
  const Context context(EVP_PKEY_CTX_new(key_.get(), nullptr), EVP_PKEY_CTX_free);
  Require(peer && context && EVP_PKEY_copy_parameters(peer.get(), key_.get()) == 1 &&
          EVP_PKEY_derive_init(context.get()) == 1 && EVP_PKEY_CTX_set_dh_pad(context.get(), 1) == 1);
  size_t bytes = EVP_PKEY_get_size(key_.get());
  Bytes shared(bytes);
  // Setting the key checks its range. With a safe prime and a key that is used once, that is enough.
  if (other.size() == bytes &&
      EVP_PKEY_set1_encoded_public_key(peer.get(), other.data(), other.size()) == 1 &&
      EVP_PKEY_derive_set_peer_ex(context.get(), peer.get(), 0) == 1 &&
      EVP_PKEY_derive(context.get(), shared.data(), &bytes) == 1) {
    return shared;
  }
  ERR_clear_error();
  return std::nullopt;
}

}  // namespace torusdrive::auth
