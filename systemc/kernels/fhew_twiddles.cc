#include "systemc/kernels/fhew_twiddles.h"

#include <vector>

namespace torusdrive::kernels {

// Butterfly j of stage s has psi to the power of 2^s + j mod 2^s, with its bits reversed.
FhewTwiddles::FhewTwiddles() {
  constexpr size_t kOrder = size_t{2} * kFhewRingDegree;
  std::vector<uint32_t> powers(kOrder, 1);
  for (size_t i = 1; i < kOrder; ++i) powers[i] = uint64_t{powers[i - 1]} * kFhewPsi % kFhewModulus;
  for (size_t stage = 0; stage < kStages; ++stage) {
    for (size_t j = 0; j < kFhewRingDegree / 2; ++j) {
      const size_t groups = size_t{1} << stage, entry = groups + j % groups;
      size_t exponent = 0;
      for (size_t bit = 0; bit < kStages; ++bit) exponent = exponent << 1 | (entry >> bit & 1);
      forward[stage].factors[j] = powers[exponent];
      inverse[stage].factors[j] = powers[kOrder - exponent];
      for (Stage* table : {&forward[stage], &inverse[stage]})
        table->quotients[j] = ShoupQuotient(table->factors[j]);
    }
  }
}

}  // namespace torusdrive::kernels
