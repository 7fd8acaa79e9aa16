// Pairs asynchronous events with the Asynchronous Event Requests that the controller holds.
#pragma once

#include <deque>
#include <optional>
#include <set>
#include <utility>

#include "qemu-dev/nvme/command.h"

namespace torusdrive::nvme {

struct AsyncEvent {
  uint8_t type;
  uint8_t information;
  uint8_t log_page;
};

class AsyncEvents {
 public:
  // False if as many are held as may be.
  bool Hold(const Command& request);
  std::optional<Command> Withdraw(uint16_t command_id);

  // After one event, others of its log page are masked until the host has read that page.
  void Raise(AsyncEvent event);
  void Clear(uint8_t log_page);

  // A request that can complete now, with its completion.
  std::optional<std::pair<Command, Completion>> Next();

 private:
  std::deque<Command> requests_;
  std::deque<AsyncEvent> events_;
  std::set<uint8_t> masked_pages_;
};

}  // namespace torusdrive::nvme
