// torusdrive-emu: puts the drive together and serves it.
#include <fcntl.h>
#include <poll.h>

#include <cstdio>
#include <cstdlib>
#include <exception>

#include "qemu-dev/app/event_loop.h"
#include "qemu-dev/app/greeting.h"
#include "qemu-dev/app/output_file.h"
#include "qemu-dev/app/power.h"
#include "qemu-dev/app/settings.h"
#include "qemu-dev/bridge/bridge.h"
#include "qemu-dev/common/log.h"
#include "qemu-dev/common/system_error.h"
#include "qemu-dev/faults/faulty_backend.h"
#include "qemu-dev/ssd/image_ssd.h"

namespace torusdrive::app {
namespace {

// On PCIe the host is the function, whichever client drives it.
constexpr engine::HostId kPcieHost = 0;

// If a standard stream were closed, the image could take its number, and log lines would land in the drive.
void OpenStandardStreams() {
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; ++fd) {
    if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0) ThrowErrno("cannot open /dev/null");
  }
}

// Cancels the function's commands, and waits until the engine and the SSD have let go of them.
class DrainOnExit {
 public:
  DrainOnExit(pcie::Function& function, Mailbox& mailbox) : function_(function), mailbox_(mailbox) {}
  DrainOnExit(const DrainOnExit&) = delete;
  DrainOnExit& operator=(const DrainOnExit&) = delete;
  ~DrainOnExit() {
    function_.Reset();
    while (!function_.Idle()) {
      pollfd letters{mailbox_.fd(), POLLIN, 0};
      poll(&letters, 1, -1);
      mailbox_.Deliver();
    }
  }

 private:
  pcie::Function& function_;
  Mailbox& mailbox_;
};

void Serve(Settings settings) {
  logging::Start(settings.log_level);
  // Before the signals are caught, so that they can end a long build.
  engine::BuildBoard(settings.engine, [](const std::string& core) {
    std::printf("building a simulator of %s; this is done once, and may take minutes\n", core.c_str());
    std::fflush(stdout);
  });
  PrepareSignals();

  Mailbox mailbox;  // First, so that it outlives the threads that post to it.
  pcie::SocketPath socket(settings.socket, settings.socket_access);
  ssd::ImageFile image(settings.image, settings.image_bytes, settings.metadata);
  OutputFile trace("--trace", settings.engine.trace, engine::kTraceStart);
  OutputFile waves("--waves", settings.engine.waves, engine::kWavesStart);
  ssd::ImageSsd image_ssd(image);
  Power power(image_ssd, settings.faults, socket);
  ssd::Ssd& ssd = power.ssd();
  settings.engine.namespace_blocks = ssd.Blocks();
  bridge::EngineThread engine(settings.engine, ssd);
  bridge::Bridge bridge(kPcieHost, engine, ssd);
  std::optional<faults::FaultyBackend> faulty;
  if (!settings.faults.empty()) {
    faulty.emplace(bridge, settings.faults,
                   [&power](const faults::Fault& fault, const std::string& when) { power.Cut(fault, when); });
  }
  nvme::Backend& backend = faulty ? static_cast<nvme::Backend&>(*faulty) : bridge;
  pcie::GuestMemory memory;
  pcie::Function function(memory, backend, mailbox, {image.Uuid(), TORUSDRIVE_VERSION});
  const DrainOnExit drain(function, mailbox);
  socket.PrepareToBind();
  pcie::VfioServer server(socket, memory, function);
  image.Commit();
  trace.Commit();
  waves.Commit();

  std::fputs(Greeting(socket.path()).c_str(), stdout);
  std::fflush(stdout);
  RunEventLoop(server, function, mailbox, settings.exit_on_eof, [&power] { power.OnSignal(); });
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
