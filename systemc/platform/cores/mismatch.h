// Compares the RTL's words with the native kernels'.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace torusdrive::engine {

// A copy for the RTL to work on. `bytes` is a multiple of 8.
std::vector<uint64_t> CopyOf(const void* words, size_t bytes);

// What the words are, for the message.
struct Compared {
  size_t word_bytes;
  const char* noun;
  std::string where;
  bool users_rtl;
};

// Logs and throws Lockstep Mismatch if they differ.
void ExpectSameWords(const std::vector<uint64_t>& replayed, const void* computed, const Compared& what);

}  // namespace torusdrive::engine
