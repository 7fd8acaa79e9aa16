// Cuts a stream of bytes into PDUs, and checks their framing and digests.
#pragma once

#include "qemu-dev/tcp/pdu.h"

namespace torusdrive::tcp {

class PduReader {
 public:
  class Handler {
   public:
    virtual ~Handler() = default;
    // It comes before any room is made for the data, so it must throw ProtocolError if that is too long.
    virtual void OnHeader(const Pdu& pdu) = 0;
    virtual void OnPdu(Pdu pdu) = 0;
  };

  // Throws ProtocolError, after which the stream is of no use.
  void Feed(const uint8_t* data, size_t bytes, Handler& handler);
  void SetFraming(Framing framing) { framing_ = framing; }
  // As much of the latest header as has come.
  Bytes Header() const;

 private:
  enum class Stage { kCommon, kHeader, kPadding, kData, kDigest };

  void Advance(Handler& handler);
  void CheckCommon();
  void CheckHeaderDigest() const;
  void Expect(Stage stage, size_t bytes);

  Framing framing_;
  Stage stage_ = Stage::kCommon;
  size_t missing_ = sizeof(Common);
  Bytes head_;  // All of the PDU but its data.
  Common common_{};
  uint8_t digests_ = 0;
  Pdu pdu_;
};

}  // namespace torusdrive::tcp
