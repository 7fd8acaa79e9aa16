#include "qemu-dev/app/settings.h"

#include <grp.h>

#include <CLI/CLI.hpp>
#include <charconv>
#include <map>

#include "qemu-dev/app/network_options.h"
#include "qemu-dev/ssd/image_file.h"

namespace torusdrive::app {
namespace {

std::optional<uint32_t> ReadNumber(const std::string& text, int base) {
  uint32_t number = 0;
  const char* const end = text.data() + text.size();
  const auto [rest, error] = std::from_chars(text.data(), end, number, base);
  return error == std::errc() && rest == end ? std::optional(number) : std::nullopt;
}

mode_t ParseMode(const std::string& text) {
  const std::optional<uint32_t> mode = ReadNumber(text, 8);
  if (mode && *mode <= 0777) return *mode;
  throw std::invalid_argument("--socket-mode: '" + text + "' is not a mode in octal, such as 660");
}

gid_t ParseGroup(const std::string& text) {
  if (const group* const found = getgrnam(text.c_str())) return found->gr_gid;
  const std::optional<uint32_t> number = ReadNumber(text, 10);
  if (number && *number != static_cast<gid_t>(-1)) return *number;
  throw std::invalid_argument("--socket-group: there is no group '" + text + "'");
}

}  // namespace

std::optional<Settings> ParseCommandLine(int argc, const char* const* argv) {
  constexpr unsigned kMaxThreads = 1024;
  const std::map<std::string, wire::Fidelity> fidelities{{"rtl", wire::Fidelity::kRtl},
                                                         {"lockstep", wire::Fidelity::kLockstep},
                                                         {"native", wire::Fidelity::kNative}};
  Settings settings;
  std::string size;
  std::string trace_size;
  std::string mode;
  std::string group;
  std::vector<std::string> faults;
  std::string fidelity = "lockstep";

  CLI::App app("An NVMe drive that computes on TFHE ciphertexts, served over vfio-user or NVMe/TCP.",
               "torusdrive-emu");
  app.set_version_flag("--version", "torusdrive-emu " TORUSDRIVE_VERSION);
  const CLI::Option* const socket =
      app.add_option("--socket", settings.socket, "The UNIX socket to serve vfio-user on")->type_name("PATH");
  const CLI::Option* const with_mode =
      app.add_option("--socket-mode", mode, "Who may connect, in octal [default: 600, or 660 with a group]")
          ->type_name("MODE");
  const CLI::Option* const with_group =
      app.add_option("--socket-group", group, "The socket's group, by name or number")->type_name("GROUP");
  const CLI::Option* const image =
      app.add_option("--image", settings.image,
                     "The raw image, made if it is missing [default: a temporary one]")
          ->type_name("FILE");
  const CLI::Option* const sized =
      app.add_option("--size", size,
                     "The drive's size, such as 64M [default: the image's, or 32G for a new one]")
          ->type_name("SIZE");
  app.add_flag("--metadata", settings.metadata,
               "Give each block 128 bytes of metadata, if it has none. Nothing is erased");
  app.add_option("--fidelity", fidelity, "What runs the transforms [default: lockstep]")
      ->check(CLI::IsMember(fidelities));
  app.add_option("--board", settings.engine.board, "A built-in board or a TOML file [default: paper]")
      ->type_name("NAME|FILE");
  app.add_option("--simd", settings.engine.simd, "The kernels' instruction set [default: the CPU's best]")
      ->check(CLI::IsMember({"avx512", "avx2", "portable"}));
  app.add_option("--threads", settings.engine.threads,
                 "Threads for the kernels [default: 0, one for each core, up to 4]")
      ->check(CLI::Range(0U, kMaxThreads));
  app.add_flag("--pace", settings.engine.paced, "Hold each completion until its device time has passed");
  const auto not_empty = [](const std::string& path) { return path.empty() ? "the path is empty" : ""; };
  CLI::Option* const trace =
      app.add_option("--trace", settings.engine.trace, "Write a timeline of device time, for Perfetto")
          ->type_name("FILE")
          ->check(not_empty);
  const CLI::Option* const trace_sized =
      app.add_option("--trace-size", trace_size, "The most that the trace takes [default: 256M]")
          ->type_name("SIZE")
          ->needs(trace);
  CLI::Option* const waves =
      app.add_option("--waves", settings.engine.waves, "Write an FST waveform of the core")
          ->type_name("FILE")
          ->check(not_empty);
  app.add_option("--wave-cycles", settings.engine.wave_cycles, "The waveform's length [default: 10000]")
      ->check(CLI::Range(1, 1'000'000))
      ->needs(waves);
  app.add_option("--fault", faults,
                 "Inject a media-error, timeout or power-cut at the nth=N I/O command, of those with op=NAME "
                 "and lba=N if given. Also times=N|all; seconds=N for a timeout; seed=N and at=signal for a "
                 "power cut. Repeat it for more faults")
      ->type_name("KIND[:KEY=VALUE,...]")
      ->allow_extra_args(false);
  app.add_flag("--exit-on-eof", settings.exit_on_eof, "Leave when standard input closes");
  app.add_option("--log-level", settings.log_level, "What goes to standard error [default: warn]")
      ->check(CLI::IsMember({"trace", "debug", "info", "warn", "warning", "error", "off"}));
  NetworkOptions network(app);

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  }
  // An unset shell variable must not turn a drive that should last into a temporary one.
  if (image->count() != 0 && settings.image.empty())
    throw std::invalid_argument("--image: the path is empty");
  if (sized->count() != 0) settings.image_bytes = ssd::ParseSize(size);
  if (trace_sized->count() != 0) settings.engine.trace_bytes = ssd::ParseSize(trace_size);
  if (settings.engine.trace_bytes < 16 << 10)
    throw std::invalid_argument("--trace-size must be at least 16K");
  if (with_group->count() != 0) settings.socket_access = {0660, ParseGroup(group)};
  if (with_mode->count() != 0) settings.socket_access.mode = ParseMode(mode);
  for (const std::string& text : faults) settings.faults.push_back(faults::ParseFault(text));
  settings.engine.fidelity = fidelities.at(fidelity);
  network.Apply(settings);
  if (socket->count() == 0 && !settings.listen)
    throw std::invalid_argument("give --socket PATH, or --listen");
  return settings;
}

}  // namespace torusdrive::app
