// torusdrive-emu: puts the drive together and serves it.
#include <fcntl.h>
#include <sys/stat.h>

#include <cstdio>
#include <cstdlib>
#include <exception>

#include "qemu-dev/app/backends.h"
#include "qemu-dev/app/event_loop.h"
#include "qemu-dev/app/output_file.h"
#include "qemu-dev/app/pcie_port.h"
#include "qemu-dev/app/storage.h"
#include "qemu-dev/app/tcp_port.h"
#include "qemu-dev/bridge/engine_thread.h"
#include "qemu-dev/card/offload_engine.h"
#include "qemu-dev/card/soc_device.h"
#include "qemu-dev/common/log.h"
#include "qemu-dev/common/system_error.h"
#include "qemu-dev/pcie/function.h"
#include "rtl/sim/cache_entry.h"

namespace torusdrive::app {
namespace {

// On PCIe the host is the function, whichever client drives it.
constexpr HostId kPcieHost = 0;
constexpr uint64_t kLeastCardBytes = 1 << 20;

// If a standard stream were closed, the image could take its number, and log lines would land in the drive.
void OpenStandardStreams() {
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; ++fd) {
    if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0) ThrowErrno("cannot open /dev/null");
  }
}

void Announce(const std::string& design) {
  std::printf("building a simulator of %s; this is done once, and may take minutes\n", design.c_str());
  std::fflush(stdout);
}

void Run(Port& port, Mailbox& mailbox, const Settings& settings,
         const std::function<void()>& on_user_signal) {
  std::fputs(port.Greeting().c_str(), stdout);
  std::fflush(stdout);
  RunEventLoop(port, mailbox, settings.exit_on_eof, on_user_signal);
}

// The Verilated card is all that the socket leads to.
void ServeCard(const Settings& settings, card::Simulator& simulator) {
  uint64_t& blocks = simulator.profile.config.namespace_blocks;
  const uint64_t most = blocks * wire::kBlockBytes, bytes = settings.image_bytes.value_or(most);
  if (bytes < kLeastCardBytes || bytes > most || bytes % wire::kBlockBytes != 0) {
    throw std::invalid_argument(fmt::format(
        "--size: the card's namespace is whole blocks of 4096 bytes, from 1M to {}M", most >> 20));
  }
  blocks = bytes / wire::kBlockBytes;
  simulator.profile.has_metadata = settings.metadata;
  Mailbox mailbox;
  pcie::SocketPath socket(settings.socket, settings.socket_access);
  PciePort port(socket, mailbox, [&](const pcie::GuestMemory& memory) {
    return std::make_unique<card::SocDevice>(simulator, settings.machine == Machine::kSoc, memory);
  });
  Run(port, mailbox, settings, [] {});
}

// A drive on the network serves other users, and faults and pacing must see each command of an upload.
std::filesystem::path KeyCacheOf(const Settings& settings) {
  const bool suits =
      !settings.listen && !settings.remote && settings.faults.empty() && !settings.engine.paced;
  return suits && !rtl::CacheFolder().empty() ? rtl::CacheFolder() / "prepared-keys" : "";
}

std::unique_ptr<bridge::Engine> StartEngine(const Settings& settings,
                                            const std::optional<card::Simulator>& simulator, ssd::Ssd& ssd) {
  if (settings.machine == Machine::kModel)
    return std::make_unique<bridge::EngineThread>(settings.engine, ssd, KeyCacheOf(settings));
  try {
    return std::make_unique<card::OffloadEngine>(simulator ? std::make_unique<card::SimulatedLink>(*simulator)
                                                           : card::OpenVfioLink(settings.card_address),
                                                 ssd);
  } catch (const std::exception& error) {
    throw std::runtime_error(fmt::format("cannot use the card {}: {}",
                                         simulator ? "sim" : "vfio:" + settings.card_address, error.what()));
  }
}

void Serve(Settings settings) {
  logging::Start(settings.log_level);
  // Before the signals are caught, so that they can end a long build.
  std::optional<card::Simulator> simulator;
  if (settings.machine == Machine::kModel) {
    engine::BuildBoard(settings.engine, Announce);
  } else if (settings.machine != Machine::kVfioCard) {
    simulator.emplace(settings.simulator, [] { Announce("the card"); });
  }
  PrepareSignals();
  // Verilator makes the waveform's files itself, with whatever mode this leaves.
  umask(S_IRWXG | S_IRWXO);

  if (simulator && settings.machine != Machine::kSimulatedCard) return ServeCard(settings, *simulator);

  Mailbox mailbox;  // First, so that it outlives the threads that post to it.
  std::optional<pcie::SocketPath> socket;
  if (!settings.listen) socket.emplace(settings.socket, settings.socket_access);
  Storage storage(settings, [&socket] {
    if (socket) socket->Remove();
  });
  if (!socket && storage.ssd().HasMetadata())
    throw std::invalid_argument(
        "--listen: the image has metadata, for which NVMe/TCP has no separate buffer");
  OutputFile trace("--trace", settings.engine.trace, engine::kTraceStart);
  OutputFile waves("--waves", settings.engine.waves, engine::kWavesStart);
  {
    settings.engine.namespace_blocks = storage.ssd().Blocks();
    const std::unique_ptr<bridge::Engine> engine = StartEngine(settings, simulator, storage.ssd());
    Backends backends(
        *engine, storage.ssd(), settings.faults,
        [&storage](const faults::Fault& fault, const std::string& when) { storage.CutPower(fault, when); });

    const nvme::Identity identity{storage.uuid(), TORUSDRIVE_VERSION};
    fabrics::Subsystem subsystem(backends, mailbox, identity, settings.secrets);
    std::unique_ptr<Port> port;
    if (socket) {
      port = std::make_unique<PciePort>(*socket, mailbox, [&](const pcie::GuestMemory& memory) {
        return std::make_unique<pcie::Function>(memory, backends.BackendOf(kPcieHost), mailbox, identity);
      });
    } else {
      port = std::make_unique<TcpPort>(settings.listen.value(), settings.metrics, settings.only_user,
                                       subsystem, mailbox);
    }
    storage.Commit();
    trace.Commit();
    waves.Commit();

    Run(*port, mailbox, settings, [&storage] { storage.OnSignal(); });
  }
  // The engine has closed both files by now.
  trace.RequireComplete("]\n");
  waves.RequireComplete();
}

}  // namespace
}  // namespace torusdrive::app

int main(int argc, char* argv[]) {
  using namespace torusdrive::app;
  try {
    OpenStandardStreams();
    if (const std::optional<Settings> settings = ParseCommandLine(argc, argv)) Serve(*settings);
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "torusdrive-emu: %s\n", error.what());
    return EXIT_FAILURE;
  }
}
