#include "rtl/sim/cache_entry.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstdlib>
#include <sstream>
#include <stdexcept>

#include "rtl/sim/build_dir.h"
#include "rtl/sim/library.h"

namespace torusdrive::rtl {

namespace fs = std::filesystem;

fs::path CacheFolder() {
  const char *cache = std::getenv("XDG_CACHE_HOME"), *home = std::getenv("HOME");
  if (cache != nullptr && *cache != '\0') return fs::absolute(cache) / "torusdrive";
  if (home != nullptr && *home != '\0') return fs::absolute(home) / ".cache/torusdrive";
  return {};
}

CacheEntry::CacheEntry(const std::vector<std::string>& recipe) {
  for (const std::string& line : recipe) recipe_ += line + "\n";
  std::ostringstream name;
  name << std::hex << std::hash<std::string>()(recipe_);
  if (CacheFolder().empty())
    throw std::runtime_error("there is nowhere to keep it; set XDG_CACHE_HOME or HOME");
  folder_ = CacheFolder() / "cores" / name.str();
  fs::create_directories(folder_);
  lock_ = open(folder_.c_str(), O_RDONLY | O_CLOEXEC);
  while (flock(lock_, LOCK_EX) != 0 && errno == EINTR) {
  }
}

CacheEntry::~CacheEntry() { close(lock_); }

std::string CacheEntry::Ingredients() const {
  std::string all = recipe_;
  std::istringstream names(ReadText(folder_ / "sources"));
  for (std::string name; std::getline(names, name);) {
    const auto own = Library().find(name);
    all += name + "\n" + (own != Library().end() ? std::string(own->second) : ReadText(name));
  }
  return all;
}

bool CacheEntry::IsFresh() const { return ReadText(folder_ / "ingredients") == Ingredients(); }

void CacheEntry::Begin(const std::vector<std::string>& sources) {
  fs::remove(folder_ / "ingredients");
  std::string names;
  for (const std::string& source : sources) names += source + "\n";
  WriteText(folder_ / "sources", names);
  ingredients_ = Ingredients();
}

void CacheEntry::Seal() { WriteText(folder_ / "ingredients", ingredients_); }

}  // namespace torusdrive::rtl
