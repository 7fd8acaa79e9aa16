// All that has to be said of a core, beyond its ports. docs/reference/core-interface.md explains each field.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace torusdrive::rtl {

// As core_pkg::operation_e.
enum class CoreOperation {
  kForward,
  kInverse,
  kMultiply,
  kAdd,
  kSubtract,
  kRound,
  kMonomial,
  kLoad,
  kStep,
  kStore
};
constexpr std::array<const char*, 10> kCoreOperationNames{
    "forward", "inverse", "multiply", "add", "subtract", "round", "monomial", "load", "step", "store"};

enum class Order { kNatural, kBitReversed };

// What a step computes.
enum class StepKind { kNone, kCmux, kUnit, kFhew };

struct CoreSpec {
  std::string top;
  // Modules that these do not define come from the project's library.
  std::vector<std::filesystem::path> sources;
  std::vector<std::filesystem::path> simulation_sources;  // Models of a vendor's cells. Synthesis skips them.
  std::vector<std::filesystem::path> include_folders;
  std::map<std::string, std::string> defines;
  std::filesystem::path data_folder;  // Where the simulator runs, and so where $readmemh looks. May be empty.
  std::map<std::string, int64_t> parameters;

  // Besides load, step and store, which come with a step kind.
  std::set<CoreOperation> operations{CoreOperation::kForward, CoreOperation::kInverse};
  unsigned polynomials = 1;
  unsigned min_log_n = 9;
  unsigned max_log_n = 14;
  unsigned modulus_bits = 0;  // 0 for a core that knows only 2^64 - 2^32 + 1.
  unsigned slots = 1;

  Order coefficient_order = Order::kNatural;
  Order spectrum_order = Order::kBitReversed;
  bool inverse_scales = false;
  unsigned montgomery_bits = 0;

  StepKind step = StepKind::kNone;
  unsigned torus_bits = 32;  // The widest.
  unsigned unrolling = 1;    // The largest.
  unsigned digit_bits = 0;   // Of a core whose gadget is fixed.
  // The accumulators whose steps can share a key, each with k = 1 and no copy to rotate. It is 0 for a core
  // that holds one accumulator of any k.
  unsigned batch = 0;
  unsigned max_levels = 63;
};

}  // namespace torusdrive::rtl
