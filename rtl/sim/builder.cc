#include "rtl/sim/builder.h"

#include <algorithm>
#include <sstream>
#include <stdexcept>
#include <thread>
#include <utility>

#include "rtl/sim/cache_entry.h"
#include "rtl/sim/library.h"
#include "rtl/sim/port_check.h"
#include "rtl/sim/verilator.h"

namespace torusdrive::rtl {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kHarness = "rtl/sim/harness/";

std::string InHarness(const char* name) { return std::string(kHarness) + name; }

void Build(const CoreSpec& spec, const std::vector<std::string>& command, CacheEntry& entry) {
  // Not in the cache, since Verilator's makefile cannot work under a name with a space.
  const BuildDir build_dir;
  fs::rename(build_dir / InHarness("model.cc.in"), build_dir / InHarness("model.cc"));
  std::vector<std::string> sources = Verilate(build_dir, spec, command);
  for (const auto& [path, text] : Library()) {
    if (path.substr(0, kHarness.size()) == kHarness) sources.emplace_back(path);
  }
  entry.Begin(sources);

  const std::string header = ReadText(build_dir / "model/Vcore.h");
  const PortWidths widths = ReadPorts(header);
  CheckPorts(widths, spec);
  std::ostringstream ports;
  for (size_t port = 0; port < kPorts; ++port) {
    if (widths[port] != 0)
      ports << "CORE_PORT(" << port << ", " << kPortRules[port].name << ", " << widths[port] << ")\n";
  }
  WriteText(build_dir / "model/core_ports.inc", ports.str());
  CompileModel(build_dir, "-O1");

  // The old one may be running.
  fs::remove(entry / "simulator");
  fs::copy_file(build_dir / "model/Vcore", entry / "simulator");
  WriteText(entry / "ports.h", header);
  entry.Seal();
}

}  // namespace

void CompileModel(const BuildDir& build_dir, const std::string& optimization) try {
  build_dir.Run({"make", "-s", "-C", "model", "-f", "Vcore.mk",
                 "-j" + std::to_string(std::max(1U, std::thread::hardware_concurrency())), "OPT_GLOBAL=-O0",
                 "OPT_FAST=" + optimization + " -include " + InHarness("wide_multiply.h"),
                 // Newer Verilators force a precompiled header on each file, which fails unless it is the
                 // first include.
                 "VK_PCH_I_FAST=",
                 // The makefile names the compiler that built Verilator, and options for it. That compiler
                 // may be absent, or, like conda-forge's, blind to the machine's zlib and lz4.
                 "CXX=g++", "LINK=g++", "AR=ar", "CFG_CXXFLAGS_NO_UNUSED=-fcf-protection=none"});
} catch (const std::runtime_error&) {
  const std::string log = ReadText(build_dir / "log");
  for (const auto& [header, package] :
       {std::pair("lz4.h", "liblz4-dev"), std::pair("zlib.h", "zlib1g-dev")}) {
    if (log.find(std::string(" ") + header + ": ") != std::string::npos)
      throw std::runtime_error(std::string("Verilator needs ") + header +
                               " to write waveforms; install the package " + package);
  }
  throw;
}

BuiltCore BuildCore(const CoreSpec& spec, bool traced, const std::function<void()>& before_building) try {
  std::vector<std::string> command = VerilatorCommand(spec);
  command.insert(command.end(),
                 {"--exe", InHarness("main.cc"), InHarness("model.cc"), InHarness("shell.cc"), "-CFLAGS",
                  "-std=c++17 -w -I.. -DVL_USER_FATAL -DVL_USER_FINISH -DVL_USER_STOP -DVL_USER_WARN"});
  if (spec.batch != 0) command.emplace_back("rtl/sim/shared_code.vlt");
  if (traced) command.insert(command.end(), {"--trace-fst", "--trace-max-width", "16384"});
  CacheEntry entry(command);
  if (!entry.IsFresh() || !fs::exists(entry / "simulator")) {
    if (before_building) before_building();
    Build(spec, command, entry);
  }
  const PortWidths widths = ReadPorts(ReadText(entry / "ports.h"));
  CheckPorts(widths, spec);
  return {entry / "simulator", widths};
} catch (const std::runtime_error& error) {
  throw std::runtime_error("cannot build the core " + spec.top + ": " + error.what());
}

}  // namespace torusdrive::rtl
