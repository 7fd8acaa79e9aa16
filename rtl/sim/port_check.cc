#include "rtl/sim/port_check.h"

#include <algorithm>
#include <cstdio>
#include <sstream>
#include <stdexcept>

namespace torusdrive::rtl {
namespace {

constexpr unsigned kMostBits = 1 << 17;

[[noreturn]] void Refuse(const std::string& port, const std::string& why) {
  throw std::runtime_error("the port " + port + " " + why);
}

void Note(PortWidths& widths, const std::string& name, bool input, unsigned bits) {
  const auto* rule = std::find_if(kPortRules.begin(), kPortRules.end(),
                                  [&](const PortRule& rule) { return rule.name == name; });
  if (rule == kPortRules.end()) {
    if (input) Refuse(name, "is an input that the core interface does not drive");
    return;
  }
  if (input != (name.back() == 'i')) Refuse(name, input ? "must be an output" : "must be an input");
  const std::string has = "has " + std::to_string(bits) + " bits, but needs ",
                    least = std::to_string(rule->least_bits);
  if (rule->most_bits == 0) {
    if (bits % rule->least_bits != 0 || bits > kMostBits)
      Refuse(name, has + "a multiple of " + least + ", up to " + std::to_string(kMostBits));
  } else if (bits < rule->least_bits || bits > rule->most_bits) {
    Refuse(name, has + least +
                     (rule->most_bits == rule->least_bits ? "" : " to " + std::to_string(rule->most_bits)));
  }
  widths[rule - kPortRules.begin()] = bits;
}

}  // namespace

PortWidths ReadPorts(const std::string& header) {
  PortWidths widths{};
  std::istringstream lines(header);
  // Such as "VL_INW(&s_axis_tdata_i,127,0,4);".
  for (std::string line; std::getline(lines, line);) {
    char macro[16], name[128];
    int high = 0, low = 0;
    if (std::sscanf(line.c_str(), " VL_%15[A-Z0-9](&%127[^,],%d,%d", macro, name, &high, &low) == 4)
      Note(widths, name, macro[0] == 'I', high - low + 1);
  }
  for (size_t port = 0; port < kPorts; ++port) {
    const PortGroup group = kPortRules[port].group;
    if (widths[port] != 0 || group == PortGroup::kOptional) continue;
    if (group == PortGroup::kRequired) Refuse(kPortRules[port].name, "is missing");
    for (size_t other = 0; other < kPorts; ++other) {
      if (widths[other] != 0 && kPortRules[other].group == group)
        Refuse(kPortRules[port].name, std::string("is missing, and ") + kPortRules[other].name + " needs it");
    }
  }
  if (widths[kResult] != widths[kData]) Refuse("m_axis_tdata_o", "must be as wide as s_axis_tdata_i");
  if (widths[kTwiddle] != 2 * widths[kTwiddleExponents])
    Refuse("twiddle_exponents_o", "needs 32 bits for each word of twiddle_data_i");
  return widths;
}

void CheckPorts(const PortWidths& widths, const CoreSpec& spec) {
  const unsigned words = widths[kData] / 64, each = words / spec.polynomials;
  if (each * spec.polynomials != words || (each & (each - 1)) != 0 || each > 1U << spec.min_log_n) {
    Refuse("s_axis_tdata_i", "has " + std::to_string(words) + " words, but each of its " +
                                 std::to_string(spec.polynomials) +
                                 " polynomials needs a power of two, up to N");
  }
  const auto has = [&](CoreOperation operation) { return spec.operations.count(operation) != 0; };
  const bool steps = spec.step != StepKind::kNone;
  const bool pointwise = has(CoreOperation::kMultiply) || has(CoreOperation::kAdd) ||
                         has(CoreOperation::kSubtract) || has(CoreOperation::kRound);
  if ((steps || pointwise) && widths[kOperand] == 0)
    Refuse("s_operand_tdata_i", "is missing, and the operations need it");
  if (pointwise && widths[kOperand] != widths[kData])
    Refuse("s_operand_tdata_i", "must be as wide as s_axis_tdata_i");
  const unsigned user_bits = steps || spec.slots > 1                      ? 13
                             : pointwise || has(CoreOperation::kMonomial) ? 8
                                                                          : 5;
  if (widths[kDataUser] < user_bits) Refuse("s_axis_tuser_i", "needs " + std::to_string(user_bits) + " bits");
  if (spec.modulus_bits != 0 && widths[kRingModulus] == 0)
    Refuse("ring_modulus_i", "is missing, so the core cannot take any prime");
}

}  // namespace torusdrive::rtl
