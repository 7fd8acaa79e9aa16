// The texts of --fault and --size.
#include <map>
#include <sstream>

#include "fuzz/startup/checks.h"
#include "qemu-dev/faults/fault.h"
#include "qemu-dev/ssd/image_file.h"

namespace torusdrive::fuzz {
namespace {

// Nothing if a character is no digit, or if the number needs more than 64 bits.
std::optional<uint64_t> Number(std::string_view text, size_t base) {
  __uint128_t number = 0;
  for (const unsigned char character : text) {
    const size_t digit =
        std::string_view("0123456789abcdef").find(static_cast<char>(std::tolower(character)));
    number = number * base + digit;
    if (digit >= base || number > UINT64_MAX) return std::nullopt;
  }
  return text.empty() ? std::nullopt : std::optional<uint64_t>(number);
}

// Nothing if the parser refuses the text, which it must then quote.
template <typename Value>
std::optional<Value> Parsed(Value (*parse)(const std::string&), const std::string& text) {
  try {
    return parse(text);
  } catch (const std::invalid_argument& error) {
    Require(std::string_view(error.what()).find(text) != text.npos, "a refusal does not quote the option");
    return std::nullopt;
  }
}

bool CanStrike(const faults::Fault& fault) {
  for (int opcode = 0; opcode <= UINT8_MAX; ++opcode) {
    if (fault.Matches(opcode, {{fault.lba.value_or(0), 1}})) return fault.nth != 0 && fault.times != 0;
  }
  return false;
}

}  // namespace

bool CheckFault(const std::string& text) {
  const std::optional<faults::Fault> fault = Parsed(faults::ParseFault, text);
  if (!fault) return false;
  Require(CanStrike(*fault) != fault->at_signal, "a fault can never strike");

  const std::map<std::string, std::optional<uint64_t>> fields{
      {"op", fault->opcode},
      {"lba", fault->lba},
      {"nth", fault->nth},
      {"times", fault->times},
      {"seed", fault->seed},
      {"seconds", fault->limit ? std::optional<uint64_t>(fault->limit->count()) : std::nullopt}};
  std::istringstream settings(text);
  std::string key, value;
  std::getline(settings, key, ':');
  while (std::getline(settings, key, '=') && std::getline(settings, value, ',')) {
    const std::optional<uint64_t> number =
        value.rfind("0x", 0) == 0 ? Number(value.substr(2), 16) : Number(value, 10);
    const bool kept = key == "at"                        ? value == "signal" && fault->at_signal
                      : key == "op" && !number           ? fault->opcode.has_value()
                      : key == "times" && value == "all" ? fault->times == UINT64_MAX
                                                         : number && fields.at(key) == number;
    Require(kept, "a fault lost or changed a setting");
  }
  return true;
}

bool CheckSize(const std::string& text) {
  const size_t unit = text.empty() ? text.npos : std::string_view("KkMmGgTt").find(text.back());
  const bool has_unit = unit != text.npos;
  const std::optional<uint64_t> number = Number(text.substr(0, text.size() - (has_unit ? 1 : 0)), 10);
  const __uint128_t bytes = __uint128_t{number.value_or(UINT64_MAX)} << (has_unit ? 10 + unit / 2 * 10 : 0);
  const std::optional<uint64_t> found = Parsed(ssd::ParseSize, text);
  Require(bytes <= INT64_MAX ? found == static_cast<uint64_t>(bytes) : !found, "a size is misread");
  return found.has_value();
}

}  // namespace torusdrive::fuzz
