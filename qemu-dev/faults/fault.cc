#include "qemu-dev/faults/fault.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <set>
#include <stdexcept>

#include "qemu-dev/faults/commands.h"

namespace torusdrive::faults {
namespace {

constexpr uint64_t kMaxSeconds = 1000000;

struct Syntax {
  std::string_view name;
  Kind kind;
  std::vector<std::string_view> keys;
};

template <typename... Args>
[[noreturn]] void Refuse(fmt::format_string<Args...> format, Args&&... args) {
  throw std::invalid_argument(fmt::format(format, std::forward<Args>(args)...));
}

Syntax SyntaxOf(std::string_view name) {
  for (const Syntax& syntax : {Syntax{"media-error", Kind::kMediaError, {"op", "lba", "nth", "times"}},
                               Syntax{"timeout", Kind::kTimeout, {"op", "lba", "nth", "times", "seconds"}},
                               Syntax{"power-cut", Kind::kPowerCut, {"op", "lba", "nth", "seed", "at"}}}) {
    if (syntax.name == name) return syntax;
  }
  Refuse("'{}' is not a kind of fault; use media-error, timeout or power-cut", name);
}

// In decimal, or in hexadecimal after 0x.
std::optional<uint64_t> ReadNumber(std::string_view text) {
  const bool hexadecimal = text.substr(0, 2) == "0x";
  if (hexadecimal) text.remove_prefix(2);
  uint64_t number = 0;
  const char* const end = text.data() + text.size();
  const auto [rest, error] = std::from_chars(text.data(), end, number, hexadecimal ? 16 : 10);
  return error == std::errc() && rest == end ? std::optional(number) : std::nullopt;
}

uint8_t ReadOpcode(std::string_view text) {
  const std::optional<uint64_t> number = ReadNumber(text);
  const CommandKind* const command =
      number && *number <= UINT8_MAX ? FindCommand(static_cast<uint8_t>(*number)) : FindCommand(text);
  if (command == nullptr) Refuse("'{}' is not an I/O command; use {}, or an opcode", text, CommandNames());
  return command->opcode;
}

void Set(Fault& fault, std::string_view key, std::string_view value) {
  const auto number = [&](uint64_t least, uint64_t most = UINT64_MAX) {
    const std::optional<uint64_t> found = ReadNumber(value);
    if (found && *found >= least && *found <= most) return *found;
    Refuse("{} takes a number from {}{}, not '{}'", key, least,
           most == UINT64_MAX ? " up" : fmt::format(" to {}", most), value);
  };
  if (key == "op") fault.opcode = ReadOpcode(value);
  if (key == "lba") fault.lba = number(0);
  if (key == "nth") fault.nth = number(1);
  if (key == "times") fault.times = value == "all" ? UINT64_MAX : number(1);
  if (key == "seconds") fault.limit = std::chrono::seconds(number(1, kMaxSeconds));
  if (key == "seed") fault.seed = number(0);
  if (key == "at" && value != "signal")
    Refuse("at takes only 'signal'; choose a command with nth, op and lba");
  if (key == "at") fault.at_signal = true;
}

// A fault that can never strike would make a user's test pass for the wrong reason.
void CheckItCanStrike(const Fault& fault, const std::set<std::string_view>& keys) {
  if (fault.at_signal && keys.count("op") + keys.count("lba") + keys.count("nth") != 0) {
    Refuse("at=signal does not go with op, lba or nth");
  }
  if (!fault.opcode) return;
  const CommandKind& command = *FindCommand(*fault.opcode);
  const bool uses_medium = command.media_error != wire::Status::kSuccess;
  if (fault.kind == Kind::kMediaError && !uses_medium) Refuse("{} does not use the medium", command.name);
  if (fault.lba && (!uses_medium || command.opcode == nvme_cmd_flush)) {
    Refuse("{} names no blocks, so leave lba out", command.name);
  }
}

Fault Parse(std::string_view text) {
  size_t end = text.find(':');
  const Syntax syntax = SyntaxOf(text.substr(0, end));
  Fault fault;
  fault.kind = syntax.kind;
  std::set<std::string_view> keys;
  while (end != text.npos) {
    text.remove_prefix(end + 1);
    end = text.find(',');
    const std::string_view setting = text.substr(0, end);
    const size_t equals = setting.find('=');
    if (equals == setting.npos) Refuse("'{}' is not KEY=VALUE", setting);
    const std::string_view key = setting.substr(0, equals);
    if (std::find(syntax.keys.begin(), syntax.keys.end(), key) == syntax.keys.end()) {
      std::string known;
      for (const std::string_view name : syntax.keys) known.append(known.empty() ? "" : ", ").append(name);
      Refuse("{} has no key '{}'; it takes {}", syntax.name, key, known);
    }
    if (!keys.insert(key).second) Refuse("{} is given twice", key);
    Set(fault, key, setting.substr(equals + 1));
  }
  CheckItCanStrike(fault, keys);
  return fault;
}

}  // namespace

bool Fault::Matches(uint8_t command_opcode, const std::vector<ssd::BlockRange>& blocks) const {
  if (at_signal || (opcode && *opcode != command_opcode)) return false;
  if (kind == Kind::kMediaError) {
    const CommandKind* const command = FindCommand(command_opcode);
    if (command == nullptr || command->media_error == wire::Status::kSuccess) return false;
  }
  return !lba || std::any_of(blocks.begin(), blocks.end(), [&](const ssd::BlockRange& range) {
    return *lba >= range.lba && *lba - range.lba < range.blocks;
  });
}

Fault ParseFault(const std::string& text) {
  try {
    return Parse(text);
  } catch (const std::invalid_argument& error) {
    Refuse("--fault {}: {}", text, error.what());
  }
}

}  // namespace torusdrive::faults
