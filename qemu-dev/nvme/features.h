// Get Features and Set Features. None can be saved, so a reset restores the defaults.
#pragma once

#include <map>
#include <utility>

#include "qemu-dev/nvme/command.h"

namespace torusdrive::nvme {

class Features {
 public:
  explicit Features(QueueId io_queues) : queue_counts_((io_queues - 1) << 16 | (io_queues - 1)) {}

  Completion Get(const Command& command) const;
  Completion Set(const Command& command, bool has_io_queues);

  bool WriteCacheEnabled() const;
  // The temperature has reached one of the host's thresholds.
  bool TemperatureAlarm() const;
  bool TemperatureEventsEnabled() const;

 private:
  // A feature's id, and the bits of CDW11 that choose among its values.
  using Key = std::pair<uint8_t, uint32_t>;

  uint32_t Current(Key key) const;
  uint32_t Default(Key key) const;

  uint32_t queue_counts_;  // Every host gets all the queues.
  std::map<Key, uint32_t> changed_;
};

}  // namespace torusdrive::nvme
