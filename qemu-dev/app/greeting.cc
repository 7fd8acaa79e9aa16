#include "qemu-dev/app/greeting.h"

#include <fmt/core.h>

#include <filesystem>

#include "qemu-dev/pcie/socket_path.h"

namespace torusdrive::app {
namespace {

// A JSON string with no apostrophe or line break in it, so that it can stand between a shell's single quotes.
std::string JsonString(const std::string& text) {
  std::string json = "\"";
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    const bool plain = byte >= ' ' && byte != 0x7F && c != '"' && c != '\\' && c != '\'';
    json += plain ? std::string(1, c) : fmt::format("\\u{:04x}", byte);
  }
  return json + '"';
}

}  // namespace

std::string Greeting(const std::string& socket) {
  std::error_code error;
  const std::string absolute = std::filesystem::absolute(socket, error);
  const bool fits = !error && absolute.size() <= pcie::SocketPath::kMaxBytes;
  return fmt::format(
      "listening on {}\n"
      "To attach QEMU 10.1 or later, {}give it these arguments. Both sizes are the guest's RAM.\n"
      "-m 1G -object memory-backend-memfd,share=on,id=mem,size=1G -machine q35,memory-backend=mem -device "
      R"('{{"driver":"vfio-user-pci","socket":{{"type":"unix","path":{}}},"x-msg-timeout":60000}}')"
      "\n",
      socket, fits ? "" : "start it in this folder (the full path is too long for a socket) and ",
      JsonString(fits ? absolute : socket));
}

}  // namespace torusdrive::app
