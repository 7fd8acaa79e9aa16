// libFuzzer's way into a target.
#include "fuzz/target.h"

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <string>

namespace torusdrive::fuzz {

Script& Script::Append(const void* data, size_t count) {
  const auto* const first = static_cast<const uint8_t*>(data);
  bytes.insert(bytes.end(), first, first + count);
  return *this;
}

void Require(bool holds, const char* otherwise) {
  if (holds) return;
  std::fprintf(stderr, "ERROR: %s\n", otherwise);
  std::abort();
}

// With TORUSDRIVE_FUZZ_SEEDS set, writes the seeds in that folder and exits.
extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  setenv("SYSTEMC_DISABLE_COPYRIGHT_MESSAGE", "1", 1);
  const char* const folder = std::getenv("TORUSDRIVE_FUZZ_SEEDS");
  if (folder == nullptr) return 0;
  size_t index = 0;
  for (const auto& [bytes] : Seeds()) {
    std::ofstream file(folder + ("/seed-" + std::to_string(index++)), std::ios::binary);
    file.write(reinterpret_cast<const char*>(bytes.data()), static_cast<std::streamsize>(bytes.size()));
    Require(file.flush().good(), "a seed cannot be written");
    Require(Run({bytes.data(), bytes.size()}), "the last seed is refused, so the target would test little");
  }
  std::exit(EXIT_SUCCESS);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t bytes) {
  Run({data, bytes});
  return 0;
}

}  // namespace torusdrive::fuzz
