// What the emulator prints when it is ready.
#pragma once

#include <string>

namespace torusdrive::app {

// "listening on PATH", a line of explanation, and QEMU's arguments as words for a POSIX shell.
// It is shorter than the smallest pipe, so writing it never waits for a reader.
std::string Greeting(const std::string& socket);

}  // namespace torusdrive::app
