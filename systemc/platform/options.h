// How an engine is set up. Free of SystemC's headers.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "systemc/protocol/units.h"
#include "systemc/protocol/wire.h"

namespace torusdrive::engine {

// The most commands that the engine has under way at once.
constexpr unsigned kMaxCommands = 8;

// How the files of Options::trace and Options::waves begin. The second is the header of any FST file.
constexpr std::string_view kTraceStart =
    R"([{"ph":"M","pid":1,"name":"process_name","args":{"name":"torusdrive)";
constexpr std::string_view kWavesStart{"\0\0\0\0\0\0\0\x01\x49", 9};

// Keeps the native kernels' copies of keys for later emulators.
class KeyCopies {
 public:
  struct Recipe {
    const void* key;
    uint64_t key_bytes, copy_bytes;
    std::function<void(void* copy)> make;
    std::function<bool(const void* copy)> suits;  // Whether these kernels can use one that is intact.
  };

  // Null if it cannot keep this one. Throws what `make` throws.
  virtual std::shared_ptr<const void> FindOrMake(const Recipe& recipe) = 0;

 protected:
  ~KeyCopies() = default;
};

struct Options {
  std::string board = "paper";  // A built-in board's name, or the path of a TOML file.
  wire::Fidelity fidelity = wire::Fidelity::kLockstep;
  std::string simd;      // avx512, avx2 or portable. Empty picks the best that the CPU has.
  unsigned threads = 0;  // 0 uses the cores that the process may use.
  uint64_t namespace_blocks = 0;
  // The most of this machine's memory that registers and runs may take. 0 is most of what the process may
  // use.
  uint64_t host_memory_bytes = 0;

  std::string trace{};  // A file for the timeline, or empty.
  uint64_t trace_bytes = uint64_t{256} << 20;
  std::string waves{};  // A file for some of the cycles that programs spend in the RTL, or empty.
  uint64_t wave_start = 0;
  uint64_t wave_cycles = 10'000;
  bool paced = false;  // Whether the engine's caller holds the completions back.
  KeyCopies* key_copies = nullptr;
};

// Builds the simulators that the board needs, which an engine would do in silence. `announce` gets the name
// of a core that is not built yet. Throws what an engine's constructor would.
void BuildBoard(const Options& options, const std::function<void(const std::string&)>& announce);

}  // namespace torusdrive::engine
