#include "systemc/platform/cores/mismatch.h"

#include <algorithm>
#include <cstring>

#include "systemc/platform/fault.h"
#include "systemc/platform/log.h"

namespace torusdrive::engine {

std::vector<uint64_t> CopyOf(const void* words, size_t bytes) {
  std::vector<uint64_t> copy(bytes / sizeof(uint64_t));
  std::memcpy(copy.data(), words, bytes);
  return copy;
}

void ExpectSameWords(const std::vector<uint64_t>& replayed, const void* computed, const Compared& what) {
  const auto* rtl = reinterpret_cast<const uint8_t*>(replayed.data());
  const auto* native = static_cast<const uint8_t*>(computed);
  const uint8_t* end = rtl + replayed.size() * sizeof(uint64_t);
  const uint8_t* differing = std::mismatch(rtl, end, native).first;
  if (differing == end) return;

  const size_t word = (differing - rtl) / what.word_bytes;
  const auto text = [&](const uint8_t* words) {
    uint64_t value = 0;
    std::memcpy(&value, words + word * what.word_bytes, what.word_bytes);
    return fmt::format("{:#0{}x}", value, 2 + 2 * what.word_bytes);
  };
  const Fault fault(
      wire::Status::kLockstepMismatch,
      "Lockstep mismatch in {}: {} {} is {} by the RTL and {} by the native kernel, so {}.", what.where,
      what.noun, word, text(rtl), text(native),
      what.users_rtl ? "try `torusdrive core check` on the board" : "the emulator has a defect");
  LogCritical(fault.what());
  throw Fault(fault);
}

}  // namespace torusdrive::engine
