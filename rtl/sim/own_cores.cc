#include "rtl/sim/own_cores.h"

#include <algorithm>
#include <stdexcept>

namespace torusdrive::rtl {
namespace {

using Op = CoreOperation;
using Parameters = std::map<std::string, int64_t>;

unsigned Get(const CoreSpec& spec, const char* name) {
  return static_cast<unsigned>(spec.parameters.at(name));
}
unsigned Log2(unsigned value) { return 31 - __builtin_clz(value | 1); }

void Ntt(CoreSpec& spec) { spec.polynomials = 2; }

void Cmux(CoreSpec& spec) {
  spec.operations = {};
  spec.polynomials = 2;
  spec.step = StepKind::kCmux;
  spec.torus_bits = Get(spec, "TorusBits");
}

void Stream(CoreSpec& spec) {
  const auto require = [&](const char* name, unsigned least, unsigned most, bool power_of_two) {
    const unsigned value = Get(spec, name);
    if (value >= least && value <= most && (!power_of_two || (value & (value - 1)) == 0)) return;
    throw std::invalid_argument(std::string(name) + " = " + std::to_string(value) +
                                ", but stream_core needs " + (power_of_two ? "a power of two" : "a number") +
                                " from " + std::to_string(least) + " to " + std::to_string(most));
  };
  require("LogN", 9, 14, false);
  // A sum of key products must be written before the next row reads it.
  require("Width", 4, std::min(256U, 1U << (spec.max_log_n - 3)), true);
  require("Batch", 1, 16, false);
  require("Radix", 2, 64, true);
  require("MaxLevels", 1, 16, true);
  spec.operations = {};
  spec.min_log_n = spec.max_log_n;
  spec.coefficient_order = Order::kBitReversed;
  spec.step = StepKind::kCmux;
  spec.torus_bits = 64;
  spec.batch = Get(spec, "Batch");
  spec.max_levels = Get(spec, "MaxLevels");
}

// What UNIT and the FHEW accelerator have in common.
void Montgomery(CoreSpec& spec) {
  spec.min_log_n = Log2(Get(spec, "Pes")) + 2;
  spec.modulus_bits = spec.montgomery_bits = Get(spec, "Width");
  spec.spectrum_order = Order::kNatural;
  spec.inverse_scales = true;
}

void Unit(CoreSpec& spec) {
  Montgomery(spec);
  spec.operations.insert(Op::kMonomial);
  spec.coefficient_order = Order::kBitReversed;
  spec.step = StepKind::kUnit;
  spec.unrolling = Get(spec, "Unrolling");
}

void Fhew(CoreSpec& spec) {
  Montgomery(spec);
  spec.step = StepKind::kFhew;
  spec.digit_bits = Get(spec, "DigitBits");
}

void Poseidon(CoreSpec& spec) {
  spec.operations.insert({Op::kMultiply, Op::kAdd, Op::kSubtract});
  spec.min_log_n = Log2(Get(spec, "Lanes")) + 1;
  spec.modulus_bits = Get(spec, "Width");
  spec.slots = 32;
}

void Hepu(CoreSpec& spec) {
  spec.operations.insert({Op::kMultiply, Op::kAdd, Op::kSubtract, Op::kRound});
  spec.min_log_n = 4;
  spec.modulus_bits = 64;
  spec.slots = Get(spec, "Slots");
  spec.spectrum_order = Order::kNatural;
  spec.inverse_scales = true;
}

struct Entry {
  Parameters defaults;
  void (*describe)(CoreSpec&);
};

const std::map<std::string, Entry>& Cores() {
  static const std::map<std::string, Entry> cores{
      {"ntt_core", {{{"Butterflies", 32}, {"StreamWords", 16}, {"MaxLogN", 14}}, Ntt}},
      {"cmux_core", {{{"Butterflies", 32}, {"Lanes", 4}, {"TorusBits", 64}, {"MaxLogN", 14}}, Cmux}},
      {"stream_core",
       {{{"LogN", 11}, {"Width", 128}, {"Batch", 8}, {"Radix", 64}, {"MaxLevels", 8}}, Stream}},
      {"unit_core", {{{"Pes", 16}, {"Unrolling", 2}, {"Width", 64}, {"MaxLogN", 11}}, Unit}},
      {"fhew_core", {{{"Pes", 32}, {"Width", 27}, {"DigitBits", 7}, {"MaxLogN", 10}}, Fhew}},
      {"poseidon_core",
       {{{"Degree", 3}, {"LowBandwidth", 0}, {"Lanes", 128}, {"Width", 64}, {"MaxLogN", 15}}, Poseidon}},
      {"hepu_core", {{{"MaxLogN", 14}, {"Slots", 32}}, Hepu}},
  };
  return cores;
}

}  // namespace

bool IsOwnCore(const std::string& top) { return Cores().count(top) != 0; }

CoreSpec OwnCore(const std::string& top, const Parameters& changes) {
  const auto found = Cores().find(top);
  if (found == Cores().end()) {
    std::string names;
    for (const auto& core : Cores()) names += " " + core.first;
    throw std::invalid_argument(top + " is not one of our cores:" + names);
  }
  CoreSpec spec;
  spec.top = top;
  spec.parameters = changes;
  spec.parameters.insert(found->second.defaults.begin(), found->second.defaults.end());
  const auto unknown = std::find_if(changes.begin(), changes.end(), [&](const auto& change) {
    return found->second.defaults.count(change.first) == 0;
  });
  if (unknown != changes.end()) throw std::invalid_argument(top + " has no parameter " + unknown->first);
  spec.max_log_n = Get(spec, spec.parameters.count("LogN") != 0 ? "LogN" : "MaxLogN");
  found->second.describe(spec);
  // Far larger cores would keep Verilator busy for hours before it refused them.
  for (const auto& [name, value] : spec.parameters) {
    if (value > (name == "MaxLogN" ? 15 : name == "Degree" ? 4 : 256))
      throw std::invalid_argument(
          (name + " = ").append(std::to_string(value)).append(" is too large for ").append(top));
  }
  return spec;
}

}  // namespace torusdrive::rtl
