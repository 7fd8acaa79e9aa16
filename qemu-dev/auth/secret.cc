#include "qemu-dev/auth/secret.h"

#include <linux/magic.h>
#include <openssl/evp.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <zlib.h>

#include <cstdio>
#include <cstring>
#include <memory>
#include <regex>

#include "qemu-dev/common/system_error.h"

namespace torusdrive::auth {
namespace {

constexpr size_t kMaxFileBytes = 1024;

}  // namespace

bool FileAccess::IsPrivate() const {
  mode_t forbidden = S_IRGRP | S_IWGRP | S_IROTH | S_IWOTH;
  if (owner == 0 && read_only_mount) forbidden = tmpfs ? 0 : S_IROTH | S_IWOTH;
  return (mode & forbidden) == 0;
}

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
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "re"), std::fclose);
  std::string text(kMaxFileBytes + 1, 0);
  if (file) text.resize(std::fread(text.data(), 1, text.size(), file.get()));
  struct stat status {};
  if (!file || std::ferror(file.get()) != 0 || fstat(fileno(file.get()), &status) != 0)
    ThrowErrno("cannot read the secret " + path);
  FileAccess access{status.st_mode, status.st_uid};
  if (struct statfs mount{}; fstatfs(fileno(file.get()), &mount) == 0) {
    access.read_only_mount = (mount.f_flags & ST_RDONLY) != 0;
    access.tmpfs = mount.f_type == TMPFS_MAGIC;
  }
  try {
    Secret secret = Parse(text);
    if (!S_ISREG(status.st_mode) || access.IsPrivate()) return secret;
    throw std::invalid_argument(
        "other users can read or change it; run `chmod 600` on it, or make a new one with `torusdrive secret "
        "-o FILE`");
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument(path + ": " + error.what());
  }
}

Bytes Secret::KeyFor(const std::string& nqn) const {
  const std::string message = nqn + "NVMe-over-Fabrics";
  return transform_ == 0 ? bytes_ : Hmac(transform_, bytes_, {message.begin(), message.end()});
}

}  // namespace torusdrive::auth
