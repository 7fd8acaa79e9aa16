// The target `startup`: what the emulator parses before it serves. The first byte chooses an image with its
// footer, the text of --fault, or that of --size.
#include "fuzz/startup/checks.h"

namespace torusdrive::fuzz {

enum Parser : uint8_t { kImage, kFault, kSize, kParsers };

bool Run(Input input) {
  const uint8_t parser = input.Take() % kParsers;
  if (parser == kImage) return CheckImage(input);
  const Bytes rest = input.Rest();
  // An argument ends at a zero byte.
  const std::string text(rest.begin(), std::find(rest.begin(), rest.end(), 0));
  return parser == kFault ? CheckFault(text) : CheckSize(text);
}

std::vector<Script> Seeds() {
  std::vector<Script> seeds;
  for (const uint8_t growth : {0, 40}) {
    for (const bool with_metadata : {false, true})
      PutImage(seeds.emplace_back().Put(kImage), with_metadata, growth);
  }
  for (const std::string_view text :
       {"media-error:op=read,lba=0x10,nth=2,times=all", "timeout:op=0x86,times=3,seconds=5",
        "timeout:op=flush", "power-cut:op=write-zeroes,seed=18446744073709551615", "power-cut:at=signal"}) {
    seeds.emplace_back().Put(kFault).Append(text.data(), text.size());
  }
  for (const std::string_view text : {"9223372036854775807", "64m", "8388607T"}) {
    seeds.emplace_back().Put(kSize).Append(text.data(), text.size());
  }
  return seeds;
}

}  // namespace torusdrive::fuzz
