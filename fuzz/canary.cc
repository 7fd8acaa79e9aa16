// Commits the fault that its argument names. The sanitized build must stop it, or its tests prove nothing.
#include <cstdio>
#include <string_view>
#include <vector>

int main(int argc, char* argv[]) {
  const std::string_view fault = argc == 2 ? argv[1] : "";
  const std::vector<int> words(2);
  const int* const first = words.data();
  if (fault == "overflow") std::printf("%d\n", first[argc]);
  // NOLINTNEXTLINE(clang-analyzer-core.*): it is meant to be undefined.
  if (fault == "shift") std::printf("%d\n", 1 << (16 * argc));
}
