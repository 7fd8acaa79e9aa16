// Runs the engine in a SystemC simulation on a thread of its own. Free of SystemC's headers.
#pragma once

#include <future>
#include <optional>
#include <thread>

#include "qemu-dev/bridge/engine.h"
#include "qemu-dev/bridge/key_cache.h"
#include "qemu-dev/common/job_queue.h"
#include "qemu-dev/ssd/ssd.h"
#include "systemc/platform/options.h"

namespace torusdrive::engine {
class Engine;
}

namespace torusdrive::bridge {

// SystemC elaborates once, so a process can have only one, ever.
class EngineThread : public Engine {
 public:
  // Throws what the engine's constructor throws. `key_cache` is a folder, or empty for none.
  EngineThread(engine::Options options, ssd::Ssd& ssd, const std::filesystem::path& key_cache = {});
  ~EngineThread() override;

  void Submit(HostId host, const nvme::EngineRequest& request, nvme::Backend::Done done) override;
  wire::Capabilities Capabilities() const override;
  wire::Counters Counters(HostId host) const override;
  wire::Fault LastFault(HostId host) const override;
  wire::StoredResult LastResult(HostId host) const override;
  uint64_t AccountOrdinaryIo(HostId host, uint64_t bytes, const char* name) override;
  void AccountLateness(HostId host, uint64_t microseconds) override;

 private:
  class Platform;
  struct Work : Job {
    std::shared_ptr<const CachedFile> file{};  // If the data is part of one.
  };

  void Simulate(const engine::Options& options, ssd::Ssd& ssd, std::promise<engine::Engine*> started);

  JobQueue<Work> jobs_;
  std::optional<KeyCache> key_cache_;
  std::thread thread_;
  engine::Engine* engine_ = nullptr;
};

}  // namespace torusdrive::bridge
