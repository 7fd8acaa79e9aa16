#include "qemu-dev/bridge/engine_thread.h"

#include <pthread.h>
#include <tlm_utils/simple_target_socket.h>

#include <cstdlib>
#include <list>
#include <memory>
#include <utility>

#include "qemu-dev/common/log.h"
#include "systemc/platform/engine.h"
#include "systemc/platform/ports.h"

// SystemC's library refers to it from a main() that programs with an EngineThread replace.
__attribute__((weak)) int sc_main(int /*argc*/, char* /*argv*/[]) { return EXIT_FAILURE; }

namespace torusdrive::bridge {
namespace {

// SystemC would print its reports on standard output.
void LogReport(const sc_core::sc_report& report, const sc_core::sc_actions& actions) {
  if ((actions & sc_core::SC_DISPLAY) != 0) {
    Log(report.get_severity() == sc_core::SC_INFO ? Topic::kTrace : Topic::kFailure, "SystemC: {}",
        report.what());
  }
  sc_core::sc_report_handler::default_handler(report, actions & ~sc_core::sc_actions{sc_core::SC_DISPLAY});
}

}  // namespace

// The top of the simulation: the engine, with the bridge on both of its ports.
class EngineThread::Platform : public sc_core::sc_module, public engine::CommandQueue {
 public:
  Platform(const sc_core::sc_module_name& name, const engine::Options& options, ssd::Ssd& ssd,
           JobQueue<Work>& jobs)
      : sc_module(name), engine_("engine", options), ssd_(ssd), jobs_(jobs) {
    engine_.commands.bind(*this);
    engine_.ssd_socket.bind(ssd_socket_);
    ssd_socket_.register_b_transport(this, &Platform::AccessSsd);
  }

  engine::Engine& engine() { return engine_; }

  // For after the simulation: if that broke down, no host is left waiting.
  void FailRemainingCommands() {
    const auto fail = [](const Job& job) {
      Log(Topic::kFailure, "the engine's simulation has stopped; restart the emulator");
      job.done({nvme::Status::kInternalError});
    };
    for (const Fetched& fetched : fetched_) fail(fetched.job);
    for (auto job = next_ ? next_ : jobs_.Pop(); job; job = jobs_.Pop()) fail(*job);
  }

 private:
  struct Fetched : engine::Command {
    Work job;
  };

  engine::Command* Fetch() override {
    std::optional<Work> job = next_ ? std::exchange(next_, std::nullopt) : jobs_.TryPop();
    if (!job) return nullptr;
    const nvme::EngineRequest& request = job->request;
    engine::Command command{request.Fields(), job->host,          request.command.id, request.data,
                            request.bytes,    ssd_.HasMetadata(), request.metadata,   request.cancelled};
    if (job->file) {
      command.file = job->file->fd();
      command.file_offset = request.data - job->file->data();
    }
    return &fetched_.emplace_back(Fetched{command, std::move(*job)});
  }

  // It blocks the whole simulation. So an idle engine uses no CPU, and the host's pace cannot leak into
  // device time.
  void Await() override {
    if (next_ || (next_ = jobs_.Pop())) return;
    sc_core::sc_pause();
    wait(never_);
  }

  void Complete(engine::Command& command) override {
    // UsesSwap knows nothing of what a command that is still under way has paged out.
    if (swap_written_ && fetched_.size() == 1 && !engine_.UsesSwap()) EmptySwapArea();
    static_cast<Fetched&>(command).job.done({static_cast<nvme::Status>(command.status), command.cycles});
    fetched_.remove_if([&](const Fetched& fetched) { return &fetched == &command; });
  }

  // Gives the host its disk space back. If that fails, the file only stays larger.
  void EmptySwapArea() {
    ssd::Request request{ssd::Operation::kDeallocate,
                         {{0, engine_.Capabilities().swap_bytes / wire::kBlockBytes}}};
    request.area = ssd::Area::kSwap;
    ssd_.Perform(request);
    swap_written_ = false;
  }

  void AccessSsd(tlm::tlm_generic_payload& payload, sc_core::sc_time& /*delay*/) {
    auto& access = *payload.get_extension<engine::SsdAccess>();
    ssd::Request request;
    request.operation = payload.is_write() ? ssd::Operation::kWrite : ssd::Operation::kRead;
    request.ranges = {
        {payload.get_address() / wire::kBlockBytes, payload.get_data_length() / wire::kBlockBytes}};
    request.data = payload.get_data_ptr();
    request.metadata = access.metadata;
    std::shared_ptr<const uint8_t> lasting;
    if (access.swap) {
      request.area = ssd::Area::kSwap;
      swap_written_ = true;
    } else {
      const Work& job = static_cast<const Fetched*>(access.command)->job;
      request.durable = job.request.MustBeDurable(payload.is_write(), request.ranges[0].lba);
      lasting = {job.file, job.request.data};
      if (access.from_file) request.lasting = &lasting;
    }
    access.status = ssd_.Perform(request);
    payload.set_response_status(access.status == wire::Status::kSuccess ? tlm::TLM_OK_RESPONSE
                                                                        : tlm::TLM_GENERIC_ERROR_RESPONSE);
  }

  engine::Engine engine_;
  tlm_utils::simple_target_socket<Platform> ssd_socket_{"ssd_socket"};
  ssd::Ssd& ssd_;
  JobQueue<Work>& jobs_;
  std::optional<Work> next_;  // That ended a wait.
  std::list<Fetched> fetched_;
  sc_core::sc_event never_;
  bool swap_written_ = false;
};

EngineThread::EngineThread(engine::Options options, ssd::Ssd& ssd, const std::filesystem::path& key_cache) {
  const auto submit = [this](HostId host, const nvme::EngineRequest& request, nvme::Backend::Done done,
                             std::shared_ptr<const CachedFile> file) {
    jobs_.Push({{host, request, std::move(done)}, std::move(file)});
  };
  if (!key_cache.empty()) options.key_copies = &key_cache_.emplace(key_cache, *this, submit, ssd);
  setenv("SYSTEMC_DISABLE_COPYRIGHT_MESSAGE", "1", 1);
  std::promise<engine::Engine*> started;
  std::future<engine::Engine*> engine = started.get_future();
  thread_ = std::thread(&EngineThread::Simulate, this, options, std::ref(ssd), std::move(started));
  try {
    engine_ = engine.get();
  } catch (...) {
    thread_.join();
    throw;
  }
}

EngineThread::~EngineThread() {
  if (key_cache_) key_cache_->Stop();
  jobs_.Close();
  thread_.join();
}

void EngineThread::Simulate(const engine::Options& options, ssd::Ssd& ssd,
                            std::promise<engine::Engine*> started) {
  pthread_setname_np(pthread_self(), "engine");
  sc_core::sc_report_handler::set_handler(LogReport);
  std::unique_ptr<Platform> platform;
  try {
    platform = std::make_unique<Platform>("drive", options, ssd, jobs_);
  } catch (...) {
    started.set_exception(std::current_exception());
    return;
  }
  started.set_value(&platform->engine());
  try {
    sc_core::sc_start();
  } catch (const std::exception& error) {
    Log(Topic::kFailure, "the engine's simulation failed: {}", error.what());
  }
  platform->FailRemainingCommands();
}

void EngineThread::Submit(HostId host, const nvme::EngineRequest& request, nvme::Backend::Done done) {
  if (!key_cache_ || !key_cache_->Serve(host, request, done)) jobs_.Push({{host, request, std::move(done)}});
}

wire::Capabilities EngineThread::Capabilities() const {
  wire::Capabilities page = engine_->Capabilities();
  if (key_cache_) page.features |= wire::kFeatureKeyCache;
  return page;
}

wire::Counters EngineThread::Counters(HostId host) const { return engine_->Counters(host); }

wire::Fault EngineThread::LastFault(HostId host) const { return engine_->LastFault(host); }

wire::StoredResult EngineThread::LastResult(HostId host) const { return engine_->LastResult(host); }

uint64_t EngineThread::AccountOrdinaryIo(HostId host, uint64_t bytes, const char* name) {
  return engine_->AccountOrdinaryIo(host, bytes, name);
}

void EngineThread::AccountLateness(HostId host, uint64_t microseconds) {
  engine_->AccountLateness(host, microseconds);
}

}  // namespace torusdrive::bridge
