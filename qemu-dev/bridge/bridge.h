// Joins one host's controller to the engine and the SSD.
#pragma once

#include "qemu-dev/bridge/engine_thread.h"
#include "qemu-dev/nvme/backend.h"

namespace torusdrive::bridge {

class Bridge : public nvme::Backend {
 public:
  Bridge(engine::HostId host, EngineThread& engine, ssd::Ssd& ssd)
      : host_(host), engine_(engine), ssd_(ssd) {}

  uint64_t Blocks() const override { return ssd_.Blocks(); }
  uint64_t BlocksInUse() const override { return ssd_.BlocksInUse(); }
  bool HasMetadata() const override { return ssd_.HasMetadata(); }
  void SubmitOrdinary(const nvme::Command& command, ssd::Request request, uint32_t host_bytes,
                      Done done) override;
  bool TryDirect(const ssd::DirectRequest& request) override;
  void SubmitToEngine(const nvme::EngineRequest& request, Done done) override;
  void Flush(Done done) override;
  void Format(nvme::FormatRequest format, Done done) override;
  std::vector<uint8_t> VendorLogPage(uint8_t id) const override;

 private:
  void SubmitWhole(ssd::Operation operation, Done done);
  void LogFault(wire::Status status) const;

  engine::HostId host_;
  EngineThread& engine_;
  ssd::Ssd& ssd_;
};

}  // namespace torusdrive::bridge
