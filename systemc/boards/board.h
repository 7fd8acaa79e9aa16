// A board profile: the limits and the costs of the hardware that the engine stands for.
#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "rtl/sim/core_spec.h"
#include "rtl/synth/area.h"
#include "systemc/firmware/hal.h"
#include "systemc/protocol/instructions.h"
#include "systemc/protocol/shape.h"
#include "systemc/protocol/units.h"

namespace torusdrive::engine {

using Cycles = uint64_t;  // Device time, at the board's clock.

// One end of a transfer.
struct Link {
  uint64_t bytes_per_second;
  uint64_t latency_ns;
};

// The module processor's vector units. A beat is one word for each of a unit's lanes.
enum class VectorUnit { kMulMod64, kAddMod64, kKeySwitch, kDecomp, kAdd32, kIntMult32, kRotate };
constexpr std::array<const char*, 7> kVectorUnitNames{"mulmod64", "addmod64",   "key_switch", "decomp",
                                                      "add32",    "int_mult32", "rotate"};

// Which of a board's figures come from the user's vendor tools.
struct Vendor {
  bool clock = false;
  bool power = false;
  std::optional<rtl::Area> area;  // Of the core.
};

// What the core takes of a ring program's tower. All are 0 if the board runs none.
struct RingLimits {
  unsigned moduli = 0, modulus_bits = 0, least_log_n = 0, most_log_n = 0;
};

// docs/reference/board-files.md explains each field.
struct Board {
  std::string name;
  uint32_t digest;  // Of all but the name.
  bool is_paper;    // Whether that is the digest of the built-in board, in any of its versions.
  uint64_t clock_hz;
  double busy_watts;
  double idle_watts;
  Vendor vendor;
  std::bitset<256> instructions;

  Link host, ssd, main_memory, cache;
  uint64_t main_memory_bytes;
  uint64_t paged_bytes;
  uint64_t swap_bytes;
  uint64_t cache_bytes;

  unsigned movers;
  uint64_t mover_bytes_per_second;
  bool movers_overlap;

  unsigned butterflies;               // Of the platform paper's NTT circuit, or 0 with another core.
  std::optional<rtl::CoreSpec> core;  // With butterflies, the CMux around them.
  std::array<uint64_t, kVectorUnitNames.size()> lanes;
  double cycles_per_beat;
  Cycles operation_cycles;
  uint32_t batch;
  uint32_t queue_depth;  // Or 0, for as many as the emulator's threads can use.

  std::array<Cycles, hal::kWorks> work_cycles;
  bool fitted_firmware;  // Whether those are the paper's board's, and were not measured on our soft core.
  bool is_card;          // Whether its hardware is rtl/card/.

  uint32_t max_extent_bytes;
  uint32_t max_list_extents;
  uint32_t max_scan_extents;
  uint32_t max_program_bytes;
  uint32_t stack_depth;
  uint32_t max_registers;
  std::vector<wire::KeySetFamily> families;
  RingLimits rings;
  std::string misfit;  // What its core lacks for the first family that is left out.

  Cycles CyclesOf(hal::Work work) const { return work_cycles[static_cast<size_t>(work)]; }
  bool Lists(wire::Instruction opcode) const { return instructions.test(static_cast<size_t>(opcode)); }
  // Whether its core does whole steps of this blind rotation. Only a CMux can do without.
  bool Steps(const Shape& shape) const {
    return shape.rotation != Rotation::kCmux || (core && core->step == rtl::StepKind::kCmux);
  }
  bool CoreHas(rtl::CoreOperation operation) const { return core && core->operations.count(operation) != 0; }
  bool Scans() const { return Lists(wire::Instruction::kFetch) || Lists(wire::Instruction::kRFetch); }

  // Of a vector unit, on words that each take one of its lanes.
  Cycles LaneCycles(VectorUnit unit, uint64_t words) const;
  Cycles LatencyCycles(const Link& from, const Link& to) const;
  Cycles FlowCycles(uint64_t bytes, uint64_t bytes_per_second) const;
  // In bytes a second: that of the slower end, or of a data mover.
  uint64_t TransferRate(const Link& from, const Link& to) const;
  // Of a lone transfer: both latencies, and the bytes at that rate.
  Cycles TransferCycles(const Link& from, const Link& to, uint64_t bytes) const;
};

// Throws std::runtime_error, which names the file and the key or line at fault.
// Each change is a line of TOML, such as `cache.bytes = 65536`.
Board LoadBoard(const std::string& name_or_path, const std::vector<std::string>& changes = {});

// A file with the same meaning as the changed board, in any folder.
std::string BoardText(const std::string& name_or_path, const std::vector<std::string>& changes);

// What the firmware is told of the board, but for the namespace, the arenas and the slots.
hal::Config ConfigOf(const Board& board);

// Throws std::runtime_error, with the cause, if its core suits none of its key sets.
void RequireKeySets(const Board& board);

}  // namespace torusdrive::engine
