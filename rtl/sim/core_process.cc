// A simulator's process, on the other end of a socket.
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <optional>
#include <stdexcept>
#include <system_error>

#include "rtl/sim/builder.h"
#include "rtl/sim/process.h"
#include "rtl/sim/running_core.h"

namespace torusdrive::rtl {
namespace {

constexpr size_t kMostErrorBytes = 4096;

class CoreProcess : public RunningCore {
 public:
  CoreProcess(const CoreSpec& spec, const WaveSetup& waves)
      : top_(spec.top), built_(BuildCore(spec, !waves.path.empty())) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
      throw std::system_error(errno, std::generic_category(),
                              "cannot make a socket for the core's simulator");
    Process::Setup setup{{built_.program}, spec.data_folder, {}, ends[1]};
    if (!waves.path.empty())
      setup.command.insert(setup.command.end(),
                           {std::filesystem::absolute(waves.path), std::to_string(waves.first_cycle),
                            std::to_string(waves.cycles)});
    try {
      process_.emplace(setup);
    } catch (...) {
      for (const int end : ends) close(end);
      throw;
    }
    close(ends[1]);
    socket_ = ends[0];
  }
  ~CoreProcess() override { close(socket_); }

  PortWidths Widths() const override { return built_.widths; }

  Response Serve(const Request& request, Traffic& traffic) override {
    Send(&request, 1);
    Send(traffic.packets.data(), traffic.packets.size());
    Send(traffic.data.data(), traffic.data.size());
    Send(traffic.operands.data(), traffic.operands.size());
    const Response response = Answer();
    size_t beats = 0;
    for (const PacketMessage& packet : traffic.packets) beats += packet.result_beats;
    traffic.finish_cycles.resize(traffic.packets.size());
    traffic.results.resize(beats * built_.widths[kResult] / 64);
    for (auto* words : {&traffic.finish_cycles, &traffic.results}) Receive(words->data(), words->size());
    return response;
  }

 private:
  template <typename T>
  void Send(const T* items, size_t count) {
    // A process that has gone may have left its reason.
    if (!SendAll(socket_, items, count * sizeof(T))) Answer();
  }

  template <typename T>
  void Receive(T* items, size_t count) {
    if (!ReceiveAll(socket_, items, count * sizeof(T))) ReportDeath();
  }

  Response Answer() {
    Response response{};
    Receive(&response, 1);
    if (response.error_bytes == 0) return response;
    std::string error(std::min<size_t>(response.error_bytes, kMostErrorBytes), '\0');
    Receive(error.data(), error.size());
    throw std::runtime_error("the core " + top_ + " failed: " + error);
  }

  [[noreturn]] void ReportDeath() {
    const int status = process_.value().Wait();
    const std::string how = !WIFSIGNALED(status) ? "ended"
                            : WTERMSIG(status) == SIGALRM
                                ? "made no headway for " + std::to_string(kStuckSeconds) + " s"
                                : "ended with signal " + std::to_string(WTERMSIG(status));
    throw std::runtime_error("the simulator of the core " + top_ + " " + how);
  }

  const std::string top_;
  const BuiltCore built_;
  int socket_ = -1;
  std::optional<Process> process_;
};

}  // namespace

std::unique_ptr<RunningCore> StartCoreProcess(const CoreSpec& spec, const WaveSetup& waves) {
  return std::make_unique<CoreProcess>(spec, waves);
}

}  // namespace torusdrive::rtl
