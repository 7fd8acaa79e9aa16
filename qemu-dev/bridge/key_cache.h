// The drive's side of the key cache: Find Cached, Write Cached, and the kernels' copies of those keys.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>

#include "qemu-dev/bridge/cached_file.h"
#include "qemu-dev/bridge/engine.h"
#include "qemu-dev/common/job_queue.h"
#include "qemu-dev/ssd/ssd.h"
#include "systemc/platform/options.h"

namespace torusdrive::bridge {

// Only the middleware on this machine writes registers into the cache, so a guest cannot change another's
// keys.
class KeyCache final : public engine::KeyCopies {
 public:
  // Gives the engine a command whose data is part of a cached file.
  using Submit = std::function<void(HostId, const nvme::EngineRequest&, nvme::Backend::Done,
                                    std::shared_ptr<const CachedFile>)>;

  KeyCache(std::filesystem::path folder, Engine& engine, Submit submit, ssd::Ssd& ssd);
  ~KeyCache();

  // False if the command is not one of the cache's.
  bool Serve(HostId host, const nvme::EngineRequest& request, const nvme::Backend::Done& done);
  // Ends the commands that the engine does not have yet. Those that it has go on until the engine stops.
  void Stop();

  // Only for the BKNTT that was last found, and once for each time that it is.
  std::shared_ptr<const void> FindOrMake(const Recipe& recipe) override;

 private:
  struct Found {
    std::filesystem::path path;
    std::shared_ptr<const CachedFile> file;
  };
  struct Upload;

  std::filesystem::path PathOf(const nvme::Command& command) const;
  nvme::Status Find(const nvme::EngineRequest& request);
  void Write(HostId host, const nvme::EngineRequest& request, const nvme::Backend::Done& done);
  void Continue(const std::shared_ptr<Upload>& upload);

  const std::filesystem::path folder_;
  Engine& engine_;
  const Submit submit_;
  ssd::Ssd& ssd_;
  Found latest_;
  std::mutex mutex_;  // For the next.
  Found bkntt_;
  JobQueue<std::function<void()>> jobs_;
  std::thread thread_;  // Checks files, which may take seconds.
};

}  // namespace torusdrive::bridge
