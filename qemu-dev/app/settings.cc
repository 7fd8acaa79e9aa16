#include "qemu-dev/app/settings.h"

#include <grp.h>

#include <CLI/CLI.hpp>
#include <charconv>
#include <map>

#include "qemu-dev/app/network_options.h"
#include "qemu-dev/ssd/image_file.h"

namespace torusdrive::app {
namespace {

constexpr std::string_view kVfio = "vfio:";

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

Machine MachineOf(const std::string& fidelity, const std::string& card) {
  if (card.empty()) return fidelity == "soc" ? Machine::kSoc : Machine::kModel;
  if (card == "sim") return Machine::kSimulatedCard;
  if (card == "serve") return Machine::kServedCard;
  if (card.rfind(kVfio, 0) == 0) return Machine::kVfioCard;
  throw std::invalid_argument("--card: '" + card + "' is not sim, vfio:ADDRESS or serve");
}

// An option that would change nothing must not seem to.
void RefuseIdleOptions(const CLI::App& app, Machine machine) {
  const auto refuse = [&](std::initializer_list<const char*> names, const char* why) {
    for (const char* name : names) {
      if (app.count(name) != 0) throw std::invalid_argument(std::string(name) + why);
    }
  };
  if (machine == Machine::kModel || machine == Machine::kVfioCard)
    refuse({"--stalls", "--coverage"}, " needs the Verilated card: --fidelity soc, or --card sim");
  if (machine == Machine::kModel) return;
  refuse({"--simd", "--pace", "--trace", "--waves"}, " is for the SystemC model, and not for a card");
  if (machine == Machine::kVfioCard)
    refuse({"--board"}, " cannot change a real card, whose bitstream holds its board");
  if (machine == Machine::kServedCard)
    refuse({"--size", "--metadata"}, " belongs to the emulator that drives this card");
  if (machine == Machine::kSoc || machine == Machine::kServedCard) {
    refuse({"--image", "--ssd", "--listen", "--fault"},
           " needs NVMe and the SSD on the host, but this card has its own; use --card sim instead");
  }
}

}  // namespace

std::optional<Settings> ParseCommandLine(int argc, const char* const* argv) {
  constexpr unsigned kMaxThreads = 1024;
  const std::map<std::string, wire::Fidelity> fidelities{{"rtl", wire::Fidelity::kRtl},
                                                         {"lockstep", wire::Fidelity::kLockstep},
                                                         {"native", wire::Fidelity::kNative},
                                                         {"soc", wire::Fidelity::kRtl}};
  Settings settings;
  std::string size;
  std::string trace_size;
  std::string mode;
  std::string group;
  std::vector<std::string> faults;
  std::string fidelity = "lockstep";
  std::string card;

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
  const CLI::Option* const with_fidelity =
      app.add_option("--fidelity", fidelity,
                     "What runs the transforms; soc is the whole card in RTL [default: lockstep]")
          ->check(CLI::IsMember(fidelities));
  const CLI::Option* const with_board =
      app.add_option("--board", settings.engine.board,
                     "A built-in board or a TOML file [default: paper, or card for a card]")
          ->type_name("NAME|FILE");
  const auto not_empty = [](const std::string& text) { return text.empty() ? "the path is empty" : ""; };
  app.add_option(
         "--card", card,
         "Use a card as the engine: the Verilated one, or one on PCIe. With serve, the socket offers the "
         "Verilated one in place of a drive")
      ->type_name("sim|vfio:ADDRESS|serve")
      ->check([](const std::string& text) { return text.empty() ? "it is empty" : ""; });
  app.add_option("--stalls", settings.simulator.stall_percent,
                 "Stall the Verilated card's AXI channels at random")
      ->type_name("PERCENT")
      ->check(CLI::Range(1, 90));
  app.add_option("--coverage", settings.simulator.coverage,
                 "Count the lines and toggles of the Verilated card, and check its assertions")
      ->type_name("FILE")
      ->check(not_empty);
  app.add_option("--simd", settings.engine.simd, "The kernels' instruction set [default: the CPU's best]")
      ->check(CLI::IsMember({"avx512", "avx2", "portable"}));
  app.add_option("--threads", settings.engine.threads,
                 "Threads for the kernels [default: 0, one for each core]")
      ->check(CLI::Range(0U, kMaxThreads));
  app.add_flag("--pace", settings.engine.paced, "Hold each completion until its device time has passed");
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
  app.add_option("--wave-start", settings.engine.wave_start, "The waveform's first cycle [default: 0]")
      ->check(CLI::Range(int64_t{0}, int64_t{1} << 48))
      ->needs(waves);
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
  if (!card.empty() && with_fidelity->count() != 0 && fidelity != "soc")
    throw std::invalid_argument("--card runs everything on the card, so it cannot have --fidelity " +
                                fidelity);
  settings.machine = MachineOf(fidelity, card);
  if (settings.machine == Machine::kVfioCard) settings.card_address = card.substr(kVfio.size());
  if (with_board->count() != 0) settings.simulator.board = settings.engine.board;
  RefuseIdleOptions(app, settings.machine);
  network.Apply(settings);
  if (socket->count() == 0 && !settings.listen)
    throw std::invalid_argument("give --socket PATH, or --listen");
  return settings;
}

}  // namespace torusdrive::app
