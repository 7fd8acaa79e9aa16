#include "qemu-dev/nvme/async_events.h"

#include <algorithm>

namespace torusdrive::nvme {

bool AsyncEvents::Hold(const Command& request) {
  if (requests_.size() == kMaxEventRequests) return false;
  requests_.push_back(request);
  return true;
}

std::optional<Command> AsyncEvents::Withdraw(uint16_t command_id) {
  const auto held = std::find_if(requests_.begin(), requests_.end(),
                                 [&](const Command& request) { return request.id == command_id; });
  if (held == requests_.end()) return std::nullopt;
  const Command request = *held;
  requests_.erase(held);
  return request;
}

void AsyncEvents::Raise(AsyncEvent event) {
  if (masked_pages_.insert(event.log_page).second) events_.push_back(event);
}

void AsyncEvents::Clear(uint8_t log_page) {
  masked_pages_.erase(log_page);
  events_.erase(std::remove_if(events_.begin(), events_.end(),
                               [&](const AsyncEvent& event) { return event.log_page == log_page; }),
                events_.end());
}

std::optional<std::pair<Command, Completion>> AsyncEvents::Next() {
  if (requests_.empty() || events_.empty()) return std::nullopt;
  const Command request = requests_.front();
  const AsyncEvent event = events_.front();
  requests_.pop_front();
  events_.pop_front();
  const uint32_t result = event.log_page << 16 | event.information << 8 | event.type;
  return std::pair{request, Completion{Status::kSuccess, result}};
}

}  // namespace torusdrive::nvme
