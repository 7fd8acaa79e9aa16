#include "qemu-dev/tcp/pdu_reader.h"

#include <fmt/core.h>
#include <isa-l/crc.h>

#include <algorithm>
#include <utility>

namespace torusdrive::tcp {
namespace {

size_t HeaderBytes(Type type) {
  switch (type) {
    case Type::kHello:
    case Type::kWelcome:
      return sizeof(Handshake);
    case Type::kCommand:
      return sizeof(CommandCapsule);
    case Type::kHostTermination:
    case Type::kControllerTermination:
    case Type::kResponse:
    case Type::kHostData:
    case Type::kControllerData:
    case Type::kReadyToTransfer:
      return sizeof(Transfer);
  }
  throw ProtocolError(
      Fatal::kInvalidField, offsetof(Common, type),
      fmt::format("{:02X}h is not a type of PDU; the peer may not speak NVMe/TCP, or want TLS",
                  static_cast<unsigned>(type)));
}

size_t BytesOf(uint8_t digests, uint8_t which) { return (digests & which) != 0 ? kDigestBytes : 0; }

bool EndsWith(const Bytes& bytes, uint32_t digest) {
  return std::memcmp(&bytes[bytes.size() - kDigestBytes], &digest, kDigestBytes) == 0;
}

}  // namespace

uint32_t Digest(const uint8_t* data, size_t bytes) {
  return ~crc32_iscsi(const_cast<uint8_t*>(data), static_cast<int>(bytes), ~0U);
}

void PduReader::Feed(const uint8_t* data, size_t bytes, Handler& handler) {
  while (bytes != 0) {
    const size_t taken = std::min(bytes, missing_);
    Bytes& part = stage_ == Stage::kData ? pdu_.data : head_;
    part.insert(part.end(), data, data + taken);
    data += taken;
    bytes -= taken;
    missing_ -= taken;
    while (missing_ == 0) Advance(handler);
  }
}

Bytes PduReader::Header() const {
  return {head_.data(), head_.data() + std::min(head_.size(), sizeof(Handshake))};
}

void PduReader::Expect(Stage stage, size_t bytes) {
  stage_ = stage;
  missing_ = bytes;
}

void PduReader::Advance(Handler& handler) {
  switch (stage_) {
    case Stage::kCommon:
      CheckCommon();
      return Expect(Stage::kHeader, common_.header_bytes + BytesOf(digests_, kHeaderDigest) - sizeof(Common));
    case Stage::kHeader:
      CheckHeaderDigest();
      std::copy_n(head_.begin(), common_.header_bytes, pdu_.header.begin());
      handler.OnHeader(pdu_);
      pdu_.data.reserve(pdu_.data_bytes);
      return Expect(Stage::kPadding,
                    common_.bytes - head_.size() - pdu_.data_bytes - BytesOf(digests_, kDataDigest));
    case Stage::kPadding:
      return Expect(Stage::kData, pdu_.data_bytes);
    case Stage::kData:
      return Expect(Stage::kDigest, BytesOf(digests_, kDataDigest));
    case Stage::kDigest:
      pdu_.intact =
          (digests_ & kDataDigest) == 0 || EndsWith(head_, Digest(pdu_.data.data(), pdu_.data_bytes));
      handler.OnPdu(std::exchange(pdu_, {}));
      head_.clear();
      return Expect(Stage::kCommon, sizeof(Common));
  }
}

void PduReader::CheckCommon() {
  const auto refuse = [](size_t field, const char* name, uint32_t value) {
    throw ProtocolError(Fatal::kInvalidField, field, fmt::format("a PDU's {} cannot be {}", name, value));
  };
  std::memcpy(&common_, head_.data(), sizeof(common_));
  if (common_.header_bytes != HeaderBytes(common_.type))
    refuse(offsetof(Common, header_bytes), "HLEN", common_.header_bytes);
  const size_t header =
      common_.header_bytes + BytesOf(framing_.DigestsOf(common_.type, false), kHeaderDigest);
  if (common_.bytes < header) refuse(offsetof(Common, bytes), "PLEN", common_.bytes);
  const bool has_data = common_.bytes > header;
  digests_ = framing_.DigestsOf(common_.type, has_data);
  if ((common_.flags & (has_data ? kHeaderDigest | kDataDigest : kHeaderDigest)) != digests_)
    refuse(offsetof(Common, flags), "FLAGS, with the digests that were agreed,", common_.flags);
  if (!has_data) return;
  const size_t start = common_.type < Type::kCommand ? header : common_.data_offset;
  const size_t framing = start + BytesOf(digests_, kDataDigest);
  if (start < header || framing >= common_.bytes) refuse(offsetof(Common, data_offset), "PDO", start);
  pdu_.data_bytes = common_.bytes - framing;
}

void PduReader::CheckHeaderDigest() const {
  if ((digests_ & kHeaderDigest) != 0 && !EndsWith(head_, Digest(head_.data(), common_.header_bytes)))
    throw ProtocolError(Fatal::kHeaderDigest, 0, "a PDU's header does not match its digest");
}

}  // namespace torusdrive::tcp
