// A folder of things made from a core, in torusdrive/cores under $XDG_CACHE_HOME or ~/.cache.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace torusdrive::rtl {

// The folder torusdrive itself. It is empty if neither variable is set.
std::filesystem::path CacheFolder();

// Others who want the same entry wait until this is gone.
class CacheEntry {
 public:
  // The recipe is all that decides its contents, besides the text of files.
  explicit CacheEntry(const std::vector<std::string>& recipe);
  ~CacheEntry();
  CacheEntry(const CacheEntry&) = delete;
  CacheEntry& operator=(const CacheEntry&) = delete;

  std::filesystem::path operator/(const char* name) const { return folder_ / name; }

  // Whether it is sealed, and its sources are as they were.
  bool IsFresh() const;
  // Unseals it, and notes the sources as they are now. Each is a path in the library, or an absolute one.
  void Begin(const std::vector<std::string>& sources);
  void Seal();

 private:
  std::string Ingredients() const;

  std::string recipe_, ingredients_;
  std::filesystem::path folder_;
  int lock_;
};

}  // namespace torusdrive::rtl
