#include "systemc/platform/host_limits.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <string>

#include "systemc/protocol/units.h"

namespace torusdrive::engine {
namespace {

// A group is bound by its ancestors' limits too. A file that is missing, or says "max" or -1, sets none. A
// limit counts in `unit`, unless the file gives its own after it.
uint64_t TightestLimit(const std::string& root, std::string group, const char* file, uint64_t unit) {
  uint64_t tightest = UINT64_MAX;
  for (;;) {
    std::ifstream stream(root + group + file);
    if (uint64_t limit = 0, own = 0; stream >> limit)
      tightest = std::min(tightest, DivideUp(limit, stream >> own ? own : unit));
    const size_t slash = group.rfind('/');
    if (slash == std::string::npos) return tightest;
    group.resize(slash);
  }
}

// Version 1 of control groups has a tree for each controller, and other names for the files.
uint64_t Limited(uint64_t whole, const char* file, const std::string& controller, const char* old_file,
                 uint64_t unit) {
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    if (line.rfind("0::", 0) == 0) {
      whole = std::min(whole, TightestLimit("/sys/fs/cgroup", line.substr(3), file, unit));
    } else if (const size_t at = line.find(":" + controller + ":"); at != std::string::npos) {
      const std::string group = line.substr(at + controller.size() + 2);
      whole = std::min(whole, TightestLimit("/sys/fs/cgroup/" + controller, group, old_file, unit));
    }
  }
  return whole;
}

}  // namespace

uint64_t UsableMemory() {
  const uint64_t bytes = static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  return Limited(bytes, "/memory.max", "memory", "/memory.limit_in_bytes", 1);
}

unsigned UsableCpus() {
  constexpr uint64_t kUsualPeriod = 100'000;
  cpu_set_t allowed;
  const int cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : CPU_SETSIZE;
  return Limited(cpus, "/cpu.max", "cpu,cpuacct", "/cpu.cfs_quota_us", kUsualPeriod);
}

}  // namespace torusdrive::engine
