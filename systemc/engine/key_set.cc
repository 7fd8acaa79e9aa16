#include "systemc/engine/key_set.h"

#include <array>
#include <string>
#include <tuple>
#include <utility>

#include "systemc/engine/fault.h"

namespace torusdrive::engine {
namespace {

std::array<std::pair<const char*, uint64_t>, 18> Fields(const wire::KeySet& set) {
  return {{{"scheme", set.scheme},
           {"torus_bits", set.torus_bits},
           {"blind_rotation", set.blind_rotation},
           {"modulus_switch", set.modulus_switch},
           {"key_switch_order", set.key_switch_order},
           {"unrolling", set.unrolling},
           {"ntt_modulus", set.ntt_modulus},
           {"glwe_dimension", set.glwe_dimension},
           {"log_polynomial_size", set.log_polynomial_size},
           {"lwe_dimension", set.lwe_dimension},
           {"base_log", set.base_log},
           {"levels", set.levels},
           {"ks_base_log", set.ks_base_log},
           {"ks_levels", set.ks_levels},
           {"circuit_base_log", set.circuit_base_log},
           {"circuit_levels", set.circuit_levels},
           {"private_base_log", set.private_base_log},
           {"private_levels", set.private_levels}}};
}

// Empty if some family holds the key set. Otherwise it speaks of the family that matches furthest.
std::string WhyUnlisted(const wire::KeySet& key_set, const Board& board) {
  if (board.families.empty()) return "its core " + board.misfit;
  const auto fields = Fields(key_set);
  std::string why;
  size_t furthest = 0;
  for (const wire::KeySetFamily& family : board.families) {
    const auto least = Fields(family.least);
    const auto most = Fields(family.most);
    size_t i = 0;
    while (i < fields.size() && least[i].second <= fields[i].second && fields[i].second <= most[i].second)
      ++i;
    if (i == fields.size()) return {};
    if (why.empty() || i > furthest) {
      furthest = i;
      why = fmt::format("{} is {}, outside {} to {}", fields[i].first, fields[i].second, least[i].second,
                        most[i].second);
    }
  }
  return why;
}

}  // namespace

bool IsThePapers(const Parameters& parameters) {
  const auto fields = [](const kernels::Shape& s) {
    return std::tie(s.torus_bits, s.n, s.N, s.k, s.levels, s.ks_levels, s.rotation);
  };
  return fields(parameters) == fields(kernels::kPaperShape);
}

void CheckKeySet(const wire::KeySet& key_set, const Board& board) {
  std::string why = WhyUnlisted(key_set, board);
  if (why.empty() && key_set.reserved != decltype(key_set.reserved){}) why = "a reserved byte is not zero";
  if (why.empty()) why = kernels::WhyUnsupported(Parameters(key_set)).value_or("");
  if (!why.empty()) {
    throw Fault(wire::Status::kUnsupportedKeySet, "Board {} does not take the key set: {}.", board.name, why);
  }
}

}  // namespace torusdrive::engine
