#include "systemc/boards/board_core.h"

#include <algorithm>
#include <cctype>

#include "rtl/sim/own_cores.h"
#include "systemc/kernels/residues.h"
#include "systemc/protocol/shape.h"

namespace torusdrive::engine::board_file {
namespace {

constexpr size_t kMaxSources = 256;
constexpr size_t kMaxSourceBytes = 16 << 20;
constexpr size_t kMaxParameters = 64;

// It becomes an argument of Verilator, and a word of a Yosys script.
std::string Identifier(std::string_view name, const std::string& what) {
  const auto allowed = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  if (name.empty() || name.size() > 80 || std::isdigit(static_cast<unsigned char>(name[0])) != 0 ||
      !std::all_of(name.begin(), name.end(), allowed)) {
    Refuse("{} must be a SystemVerilog name of letters, digits and underscores, not \"{:.80}\"", what, name);
  }
  return std::string(name);
}

std::map<std::string, int64_t> ReadParameters(Table& core) {
  std::map<std::string, int64_t> parameters;
  if (!core.Has("parameters")) return parameters;
  Table table = core.Child("parameters");
  const toml::table& entries = *core.Get("parameters").as_table();
  if (entries.size() > kMaxParameters)
    Refuse("{} has more than {} keys", core.Name("parameters"), kMaxParameters);
  for (const auto& entry : entries) {
    const std::string name = Identifier(entry.first.str(), "each key of " + core.Name("parameters"));
    table.Read(entry.first.str(), parameters[name], 0, INT32_MAX);
  }
  return parameters;
}

std::vector<std::filesystem::path> ReadSources(Table& table, const char* key, size_t least) {
  std::vector<std::filesystem::path> sources;
  for (const toml::node& entry : table.List(key, least, kMaxSources)) {
    if (!entry.is_string()) Refuse("{} must list the names of files, in quotes", table.Name(key));
    const std::filesystem::path path = entry.value_or(std::string());
    std::error_code error;
    const uintmax_t bytes = std::filesystem::file_size(path, error);
    if (error || bytes > kMaxSourceBytes) {
      Refuse("{} lists {:.200}: {}", table.Name(key), path.string(),
             error ? error.message() : fmt::format("it is larger than {} bytes", kMaxSourceBytes));
    }
    // Verilator would build any other kind of file into the simulator as C++.
    if (path.extension() != ".sv" && path.extension() != ".v")
      Refuse("{} lists {:.200}, which does not end in .sv or .v", table.Name(key), path.string());
    sources.push_back(path);
  }
  return sources;
}

std::filesystem::path Folder(const toml::node& entry, const std::string& key) {
  if (!entry.is_string()) Refuse("{} takes the name of a folder, in quotes", key);
  std::filesystem::path path = entry.value_or(std::string());
  std::error_code error;
  if (!std::filesystem::is_directory(path, error))
    Refuse("{} names {:.200}: {}", key, path.string(), error ? error.message() : "it is not a folder");
  return path;
}

std::map<std::string, std::string> ReadDefines(Table& core) {
  const Table table = core.Child("defines");
  const toml::table& entries = *core.Get("defines").as_table();
  if (entries.size() > kMaxParameters)
    Refuse("{} has more than {} keys", core.Name("defines"), kMaxParameters);
  std::map<std::string, std::string> defines;
  for (const auto& [key, node] : entries) {
    const std::string name = Identifier(key.str(), "each key of " + core.Name("defines"));
    const std::string text =
        node.is_integer() ? std::to_string(node.as_integer()->get()) : node.value_or(std::string());
    const auto allowed = [](unsigned char c) { return std::isprint(c) != 0 && c != '\\'; };
    if ((!node.is_integer() && !node.is_string()) || text.size() > 200 ||
        !std::all_of(text.begin(), text.end(), allowed))
      Refuse("{} must be an integer, or up to 200 characters of ASCII in quotes, with no backslash",
             table.Name(name));
    defines[name] = text;
  }
  return defines;
}

void ReadSurroundings(Table& table, rtl::CoreSpec& spec) {
  if (table.Has("simulation_sources")) spec.simulation_sources = ReadSources(table, "simulation_sources", 0);
  if (table.Has("include_folders")) {
    for (const toml::node& entry : table.List("include_folders", 0, kMaxSources))
      spec.include_folders.push_back(Folder(entry, table.Name("include_folders")));
  }
  if (table.Has("defines")) spec.defines = ReadDefines(table);
  if (table.Has("data_folder"))
    spec.data_folder = Folder(table.Get("data_folder"), table.Name("data_folder"));
}

void ReadConventions(Table& table, rtl::CoreSpec& spec) {
  const auto number = [&](const char* key, unsigned& value, uint64_t least, uint64_t most) {
    if (table.Has(key)) table.Read(key, value, least, most);
  };
  const auto order = [&](const char* key, rtl::Order& value) {
    constexpr const char* kOrders[] = {"natural", "bit-reversed"};
    if (table.Has(key)) value = static_cast<rtl::Order>(table.Choice(table.Get(key), key, kOrders));
  };
  table.ReadRange("log_polynomial_size", spec.min_log_n, spec.max_log_n, 2, 15);
  number("polynomials", spec.polynomials, 1, 16);
  number("modulus_bits", spec.modulus_bits, 17, 64);
  number("slots", spec.slots, 1, 32);
  number("montgomery_bits", spec.montgomery_bits, 0, 128);
  order("coefficient_order", spec.coefficient_order);
  order("spectrum_order", spec.spectrum_order);
  if (table.Has("inverse_scales")) table.ReadFlag("inverse_scales", spec.inverse_scales);
  if (table.Has("operations")) {
    const auto& all = rtl::kCoreOperationNames;
    const std::vector<const char*> names(all.begin(),
                                         all.begin() + static_cast<int>(rtl::CoreOperation::kLoad));
    spec.operations.clear();
    for (const toml::node& entry : table.List("operations", 0, names.size()))
      spec.operations.insert(static_cast<rtl::CoreOperation>(table.Choice(entry, "operations", names)));
  }
  if (table.Has("step") || table.Has("torus_bits")) {
    table.Choice(table.Get("step"), "step", std::array{"cmux"});
    spec.step = rtl::StepKind::kCmux;
    if (spec.polynomials != 2)
      Refuse("{} must be 2 in a core that does whole CMuxes", table.Name("polynomials"));
    uint8_t bits = 32;
    if (table.Has("torus_bits")) table.ReadEither("torus_bits", bits, 32, 64);
    spec.torus_bits = bits;
  } else if (spec.operations.empty()) {
    Refuse("{} is empty, and there is no step", table.Name("operations"));
  }
}

const char* WhyNotRotation(wire::KeySetFamily& family, const rtl::CoreSpec& core) {
  using Op = rtl::CoreOperation;
  const uint8_t rotation = family.most.blind_rotation;
  if (rotation == wire::kRotationFhew) {
    const bool fits =
        core.step == rtl::StepKind::kFhew && core.modulus_bits >= 27 && core.digit_bits == kFhewBaseLog;
    return fits ? nullptr : "lacks FHEW's accumulation, with 27-bit words and 7-bit digits";
  }
  if (core.modulus_bits != 0 && core.modulus_bits != 64) return "does not take the 64-bit prime of the keys";
  if (rotation == wire::kRotationUnit) {
    family.most.unrolling = std::min<unsigned>(family.most.unrolling, core.unrolling);
    const bool fits = core.step == rtl::StepKind::kUnit && family.least.unrolling <= core.unrolling;
    return fits ? nullptr : "lacks UNIT's step, with that unrolling";
  }
  if (core.step == rtl::StepKind::kCmux)
    return family.most.torus_bits <= core.torus_bits ? nullptr : "lacks the 64-bit torus";
  const bool transforms = core.operations.count(Op::kForward) + core.operations.count(Op::kInverse) == 2;
  return transforms ? nullptr : R"(needs "forward" and "inverse")";
}

}  // namespace

rtl::CoreSpec ReadCore(Table table) {
  rtl::CoreSpec spec;
  spec.top = Identifier(table.Get("top").value_or(std::string()), table.Name("top"));
  spec.parameters = ReadParameters(table);
  if (table.Has("sources")) {
    spec.sources = ReadSources(table, "sources", 1);
    ReadSurroundings(table, spec);
    ReadConventions(table, spec);
  } else {
    try {
      spec = rtl::OwnCore(spec.top, spec.parameters);
    } catch (const std::invalid_argument& error) {
      if (rtl::IsOwnCore(spec.top)) Refuse("{}: {}", table.Name("parameters"), error.what());
      Refuse("{} is not given, and {}", table.Name("sources"), error.what());
    }
  }
  table.RefuseUnknownKeys();
  return spec;
}

const char* FitToCore(wire::KeySetFamily& family, const std::optional<rtl::CoreSpec>& named) {
  const rtl::CoreSpec core = named.value_or(rtl::OwnCore("ntt_core", {}));
  if (const char* why = WhyNotRotation(family, core)) return why;
  wire::KeySet &least = family.least, &most = family.most;
  unsigned max_log_n = core.max_log_n;
  if (core.batch != 0) {
    // It has no copy of an accumulator, which look-ups need.
    if (least.glwe_dimension > 1 || least.circuit_levels > 0)
      return "takes only k = 1, and no circuit bootstrapping";
    if (least.levels > core.max_levels) return "has no room for the levels that key_sets lists";
    most.glwe_dimension = 1;
    most.levels = std::min<unsigned>(most.levels, core.max_levels);
    most.circuit_levels = 0;
  } else if (core.step == rtl::StepKind::kCmux) {
    // It holds 2^max_log_n / N pairs of polynomials.
    for (unsigned pairs = 1; 2 * pairs <= most.glwe_dimension && max_log_n > 0; pairs *= 2) --max_log_n;
  }
  least.log_polynomial_size = std::max<unsigned>(least.log_polynomial_size, core.min_log_n);
  most.log_polynomial_size = std::min<unsigned>(most.log_polynomial_size, max_log_n);
  return least.log_polynomial_size <= most.log_polynomial_size ? nullptr
                                                               : "takes no size that key_sets lists";
}

RingLimits RingLimitsOf(const rtl::CoreSpec& core, uint64_t cache_bytes) {
  using Op = rtl::CoreOperation;
  // Two operands and a result are in the cache, while the movers work on a fourth residue.
  constexpr uint64_t kResiduesInCache = 4;
  RingLimits limits{core.slots, std::min(core.modulus_bits, kMaxResidueBits),
                    std::max(core.min_log_n, kMinResidueLogN), core.max_log_n};
  while (kResiduesInCache * sizeof(uint64_t) << limits.most_log_n > cache_bytes) --limits.most_log_n;
  bool suits = core.modulus_bits != 0 && core.polynomials == 1 && limits.least_log_n <= limits.most_log_n;
  for (const Op needed : {Op::kForward, Op::kInverse, Op::kMultiply, Op::kAdd, Op::kSubtract})
    suits &= core.operations.count(needed) != 0;
  return suits ? limits : RingLimits{};
}

}  // namespace torusdrive::engine::board_file
