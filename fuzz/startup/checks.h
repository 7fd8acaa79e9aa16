// The parts of the target `startup`. Each tells whether the emulator took the input.
#pragma once

#include <string>

#include "fuzz/target.h"

namespace torusdrive::fuzz {

bool CheckImage(Input input);
// Appends the input of a sound image.
void PutImage(Script& script, bool with_metadata, uint8_t growth);

bool CheckFault(const std::string& text);
bool CheckSize(const std::string& text);

}  // namespace torusdrive::fuzz
