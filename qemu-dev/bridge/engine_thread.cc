#include "qemu-dev/bridge/engine_thread.h"

#include <pthread.h>
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>

#include <cstdlib>
#include <memory>

#include "qemu-dev/common/log.h"
#include "systemc/engine/engine.h"
#include "systemc/engine/payload.h"

// SystemC's library refers to it from a main() that programs with an EngineThread replace.
__attribute__((weak)) int sc_main(int /*argc*/, char* /*argv*/[]) { return EXIT_FAILURE; }

namespace torusdrive::bridge {
namespace {

// The whole engine runs on this stack, and only the pages that it touches cost memory.
constexpr size_t kStackBytes = size_t{8} << 20;

// SystemC would print its reports on standard output.
void LogReport(const sc_core::sc_report& report, const sc_core::sc_actions& actions) {
  if ((actions & sc_core::SC_DISPLAY) != 0) {
    Log(report.get_severity() == sc_core::SC_INFO ? Topic::kTrace : Topic::kFailure, "SystemC: {}",
        report.what());
  }
  sc_core::sc_report_handler::default_handler(report, actions & ~sc_core::sc_actions{sc_core::SC_DISPLAY});
}

tlm::tlm_command TlmCommandOf(uint8_t opcode) {
  switch (nvme::DirectionOf(opcode)) {
    case nvme::Direction::kFromHost:
      return tlm::TLM_WRITE_COMMAND;
    case nvme::Direction::kToHost:
      return tlm::TLM_READ_COMMAND;
    default:
      return tlm::TLM_IGNORE_COMMAND;
  }
}

engine::Fields FieldsOf(const nvme::Command& c) {
  return {static_cast<wire::Opcode>(c.opcode),
          c.cdw2,
          c.cdw3,
          c.cdw10,
          c.cdw11,
          c.cdw12,
          c.cdw13,
          c.cdw14,
          c.cdw15};
}

}  // namespace

// The top of the simulation: the engine, with the bridge on both of its sockets.
class EngineThread::Platform : public sc_core::sc_module {
 public:
  Platform(const sc_core::sc_module_name& name, const engine::Options& options, ssd::Ssd& ssd,
           JobQueue<Job>& jobs)
      : sc_module(name), engine_("engine", options), ssd_(ssd), jobs_(jobs) {
    command_socket_.bind(engine_.command_socket);
    engine_.ssd_socket.bind(ssd_socket_);
    ssd_socket_.register_b_transport(this, &Platform::AccessSsd);
    sc_core::sc_spawn_options process;
    process.set_stack_size(kStackBytes);
    sc_core::sc_spawn([this] { ServeCommands(); }, "commands", &process);
  }

  engine::Engine& engine() { return engine_; }

  // For after the simulation: if that broke down, no host is left waiting.
  void FailRemainingCommands() {
    if (!job_) job_ = jobs_.Pop();
    for (; job_; job_ = jobs_.Pop()) {
      Log(Topic::kFailure, "the engine's simulation has stopped; restart the emulator");
      job_->done({nvme::Status::kInternalError});
    }
  }

 private:
  // Waiting for a job blocks the whole simulation. So an idle engine uses no CPU, and the host's pace cannot
  // leak into device time.
  void ServeCommands() {
    while ((job_ = jobs_.Pop())) job_->done(Transport(job_->host, job_->request));
    sc_core::sc_pause();
  }

  nvme::Completion Transport(engine::HostId host, const nvme::EngineRequest& request) {
    const nvme::Command& entry = request.command;
    engine::Command command;
    command.host = host;
    command.id = entry.id;
    static_cast<engine::Fields&>(command) = FieldsOf(entry);
    for (const nvme::Waiting& next : request.behind)
      command.upcoming.push_back({FieldsOf(next.command), next.data, next.metadata});
    command.namespace_has_metadata = ssd_.HasMetadata();
    command.metadata = request.metadata;
    command.cancelled = request.cancelled;

    tlm::tlm_generic_payload payload;
    payload.set_command(TlmCommandOf(entry.opcode));
    payload.set_data_ptr(request.data);
    payload.set_data_length(request.bytes);
    payload.set_streaming_width(request.bytes);
    payload.set_extension(&command);
    sc_core::sc_time delay = sc_core::SC_ZERO_TIME;
    try {
      command_socket_->b_transport(payload, delay);
    } catch (...) {
      payload.clear_extension(&command);  // The payload would free it.
      throw;
    }
    payload.clear_extension(&command);
    wait(delay);
    if (swap_written_ && !engine_.UsesSwap()) EmptySwapArea();
    return {static_cast<nvme::Status>(command.status), command.cycles};
  }

  // Gives the host its disk space back. If that fails, the file only stays larger.
  void EmptySwapArea() {
    ssd::Request request{ssd::Operation::kDeallocate,
                         {{0, engine_.Capabilities().swap_bytes / wire::kBlockBytes}}};
    request.area = ssd::Area::kSwap;
    ssd_.Perform(request);
    swap_written_ = false;
  }

  // Only the command's own blocks become durable, and not the descriptors that the engine reads for it.
  bool MustBeDurable(const ssd::Request& access) const {
    const nvme::EngineRequest& running = job_.value().request;
    return running.durable &&
           (access.operation == ssd::Operation::kWrite ||
            (running.command.opcode == nvme_cmd_read && running.command.lba() == access.ranges[0].lba));
  }

  void AccessSsd(tlm::tlm_generic_payload& payload, sc_core::sc_time& /*delay*/) {
    const uint64_t address = payload.get_address();
    const uint64_t bytes = payload.get_data_length();
    wire::Status status = wire::Status::kInternalError;
    auto* const access = payload.get_extension<engine::SsdAccess>();
    if (address % wire::kBlockBytes == 0 && bytes % wire::kBlockBytes == 0 &&
        (payload.is_read() || payload.is_write())) {
      ssd::Request request;
      request.operation = payload.is_write() ? ssd::Operation::kWrite : ssd::Operation::kRead;
      request.ranges = {{address / wire::kBlockBytes, bytes / wire::kBlockBytes}};
      request.data = payload.get_data_ptr();
      if (access != nullptr) request.metadata = access->metadata;
      if (access != nullptr && access->swap) {
        request.area = ssd::Area::kSwap;
        swap_written_ = true;
      } else {
        request.durable = MustBeDurable(request);
      }
      status = ssd_.Perform(request);
    }
    if (access != nullptr) access->status = status;
    payload.set_response_status(status == wire::Status::kSuccess ? tlm::TLM_OK_RESPONSE
                                                                 : tlm::TLM_GENERIC_ERROR_RESPONSE);
  }

  engine::Engine engine_;
  tlm_utils::simple_initiator_socket<Platform> command_socket_{"command_socket"};
  tlm_utils::simple_target_socket<Platform> ssd_socket_{"ssd_socket"};
  ssd::Ssd& ssd_;
  JobQueue<Job>& jobs_;
  std::optional<Job> job_;
  bool swap_written_ = false;
};

EngineThread::EngineThread(const engine::Options& options, ssd::Ssd& ssd) {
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

void EngineThread::Submit(engine::HostId host, const nvme::EngineRequest& request, nvme::Backend::Done done) {
  jobs_.Push({host, request, std::move(done)});
}

wire::Capabilities EngineThread::Capabilities() const { return engine_->Capabilities(); }

wire::Counters EngineThread::Counters(engine::HostId host) const { return engine_->Counters(host); }

wire::Fault EngineThread::LastFault(engine::HostId host) const { return engine_->LastFault(host); }

wire::StoredResult EngineThread::LastResult(engine::HostId host) const { return engine_->LastResult(host); }

uint64_t EngineThread::AccountOrdinaryIo(engine::HostId host, uint64_t bytes, const char* name) {
  return engine_->AccountOrdinaryIo(host, bytes, name);
}

void EngineThread::AccountLateness(engine::HostId host, uint64_t microseconds) {
  engine_->AccountLateness(host, microseconds);
}

}  // namespace torusdrive::bridge
