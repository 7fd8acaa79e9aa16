// OpenSSL's hashes and Diffie-Hellman groups, by NVMe's ids for them.
#pragma once

#include <openssl/types.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

namespace torusdrive::auth {

using Bytes = std::vector<uint8_t>;

// Hashes 1 to 3 are SHA-256, SHA-384 and SHA-512. Groups 1 to 3 are ffdhe2048, ffdhe3072 and ffdhe4096, and
// group 0 is no exchange at all.
constexpr uint8_t kLastHash = 3, kLastGroup = 3;

constexpr size_t HashBytes(uint8_t hash) { return size_t{16} * (hash + 1); }

// These throw std::runtime_error if OpenSSL fails.
Bytes Hash(uint8_t hash, const Bytes& message);
Bytes Hmac(uint8_t hash, const Bytes& key, const Bytes& message);
Bytes Random(size_t bytes);
// In constant time.
bool Equal(const Bytes& a, const Bytes& b);

class KeyPair {
 public:
  explicit KeyPair(uint8_t group);

  Bytes Public() const;
  // Nothing, if the other's key is not in the group.
  std::optional<Bytes> Agree(const Bytes& other) const;

 private:
  std::shared_ptr<EVP_PKEY> key_;
};

}  // namespace torusdrive::auth
