// The controller's side of DH-HMAC-CHAP, for one queue. A host gets one try.
#pragma once

#include "qemu-dev/auth/messages.h"

namespace torusdrive::auth {

struct Secrets {
  Secret host;
  std::optional<Secret> controller;  // For hosts that challenge it in turn.
};

class Challenger {
 public:
  Challenger(const Secrets& secrets, Names names) : secrets_(secrets), transaction_{std::move(names)} {}

  // The data of Authentication Send, and of Authentication Receive.
  void Take(const Bytes& message);
  Bytes Answer();

  // It stays so while the host authenticates anew, unless that fails.
  bool passed() const { return passed_ && !failure_; }
  const std::optional<std::string>& failure() const { return failure_; }

 private:
  void OnNegotiation(Cursor message);
  void OnReply(Cursor message);
  void Refuse(Refusal refusal, const std::string& cause);

  const Secrets& secrets_;
  Transaction transaction_;
  Kind expected_ = Kind::kNegotiate;
  KeyPair key_{0};
  Bytes challenge_;
  uint32_t sequence_ = 0;
  Bytes answer_;
  bool passed_ = false;
  std::optional<std::string> failure_;
};

}  // namespace torusdrive::auth
