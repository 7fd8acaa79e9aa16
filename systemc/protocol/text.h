// The text of a fault page's sentence. A soft core's C++ library has neither strings nor streams.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

namespace torusdrive {

// A number that is written with 0x and at least so many digits.
struct Hex {
  uint64_t value;
  int digits = 1;
};

class Text {
 public:
  Text() = default;
  // Each {} in the pattern stands for the next argument: a text, a number without a sign, or a Hex.
  template <typename... Args>
  explicit Text(std::string_view pattern, const Args&... args) {
    ((CopyToField(pattern), Append(args)), ...);
    chars_.insert(chars_.end(), pattern.begin(), pattern.end());
  }

  bool empty() const { return chars_.empty(); }
  std::string_view view() const { return {chars_.data(), chars_.size()}; }
  // So that a function can take either a literal, which costs nothing to make, or a Text.
  operator std::string_view() const { return view(); }

  // The same with a small first letter, so that it can end a longer sentence.
  Text Clause() const;

 private:
  // Copies the pattern up to its next field, and leaves what follows that field.
  void CopyToField(std::string_view& pattern);
  void Append(std::string_view text);
  void Append(uint64_t number);
  void Append(Hex number);

  std::vector<char> chars_;
};

// Sets a field of text, and cuts what does not fit before the last `spare` bytes.
template <size_t N>
void SetText(std::array<char, N>& field, std::string_view text, size_t spare = 1) {
  field = {};
  text.copy(field.data(), N - spare);
}

}  // namespace torusdrive
