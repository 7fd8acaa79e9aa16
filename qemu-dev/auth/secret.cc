#include "qemu-dev/auth/secret.h"

#include <openssl/evp.h>
#include <zlib.h>

#include <cstring>
#include <fstream>
#include <regex>

#include "qemu-dev/common/system_error.h"

namespace torusdrive::auth {
namespace {

constexpr size_t kMaxFileBytes = 1024;

}  // namespace

Secret Secret::Parse(const std::string& text) {
  static const std::regex form("(?:\xEF\xBB\xBF)?\\s*DHHC-1:0([0-3]):([A-Za-z0-9+/]+)(={0,2}):\\s*");
  std::smatch parts;
  if (text.size() > kMaxFileBytes || !std::regex_match(text, parts, form))
    throw std::invalid_argument(
        "it is not one secret of the form DHHC-1:00:BASE64:; `torusdrive secret` makes one");
  Secret secret;
  secret.transform_ = parts.str(1)[0] - '0';
  const std::string coded = parts.str(2) + parts.str(3);
  secret.bytes_.resize(coded.size());
  const auto length = EVP_DecodeBlock(secret.bytes_.data(), reinterpret_cast<const uint8_t*>(coded.data()),
                                      static_cast<int>(coded.size())) -
                      parts.length(3) - 4;
  if (length != 32 && length != 48 && length != 64)
    throw std::invalid_argument("the secret does not have 32, 48 or 64 bytes");
  const uint32_t checksum = crc32(0, secret.bytes_.data(), length);
  if (std::memcmp(&secret.bytes_[length], &checksum, sizeof(checksum)) != 0)
    throw std::invalid_argument("the secret does not match its checksum");
  secret.bytes_.resize(length);
  return secret;
}

Secret Secret::Read(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string text(kMaxFileBytes + 1, 0);
  if (!file || file.read(text.data(), static_cast<std::streamsize>(text.size())).bad())
    ThrowErrno("cannot read the secret " + path);
  text.resize(file.gcount());
  try {
    return Parse(text);
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument(path + ": " + error.what());
  }
}

Bytes Secret::KeyFor(const std::string& nqn) const {
  const std::string message = nqn + "NVMe-over-Fabrics";
  return transform_ == 0 ? bytes_ : Hmac(transform_, bytes_, {message.begin(), message.end()});
}

}  // namespace torusdrive::auth
