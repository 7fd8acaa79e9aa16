// What the blocks that serve the firmware's queues have in common.
#pragma once

#include <deque>
#include <functional>
#include <string>

#include "systemc/platform/monitor.h"

namespace torusdrive::engine {

// How a descriptor ended.
struct Ending {
  wire::Status status = wire::Status::kSuccess;
  std::string sentence{};
  uint64_t value = 0;
};

// Turns whatever `work` throws into a status. `work` gives the value.
Ending Attempt(const std::function<uint64_t()>& work);

// The hardware's side of a hal::Queue.
template <typename Descriptor>
class Queue {
 public:
  struct Entry : hal::Submission<Descriptor> {
    Lead lead;
    // Of a bootstrap whose batch may have to start again.
    bool interrupted = false;
    uint64_t steps_shown = 0;
  };

  // A block that works beside the firmware gives `keep_up`, which is called after each submission and before
  // each look at the ended descriptors.
  Queue(
      const hal::Queue<Descriptor>& map, RegisterFile& registers, Monitor& monitor,
      const std::function<void()>& keep_up = [] {}) {
    registers.OnWrite(map.submit, [this, &monitor, keep_up](const hal::Submission<Descriptor>& submission) {
      entries.push_back({submission, monitor.TakeLead(submission.label)});
      keep_up();
    });
    registers.OnRead(map.done, [this, keep_up] {
      keep_up();
      if (ended_.empty()) return hal::Done{};
      last_ = std::move(ended_.front());
      ended_.pop_front();
      return hal::Done{true, last_.tag, last_.ending.status, last_.ending.value};
    });
    registers.OnRead(map.message, [this] {
      hal::Message message;
      SetText(message, last_.ending.sentence);
      return message;
    });
  }

  // Takes an entry out of the queue.
  void End(size_t index, Ending ending) {
    ended_.push_back({entries[index].tag, std::move(ending)});
    entries.erase(entries.begin() + static_cast<ptrdiff_t>(index));
  }

  bool HasEnded() const { return !ended_.empty(); }

  std::deque<Entry> entries;

 private:
  struct Ended {
    uint32_t tag;
    Ending ending;
  };

  std::deque<Ended> ended_;
  Ended last_{};
};

// Its thread serves its queues when it is given the turn, and then raises its interrupt.
class Block : public sc_core::sc_module {
 public:
  virtual bool HasWork() const = 0;
  void GiveTurn();

  RegisterFile registers;
  sc_core::sc_event interrupt;

 protected:
  explicit Block(const sc_core::sc_module_name& name);

 private:
  // Ends at least one descriptor, unless a command is aborted meanwhile.
  virtual void Serve() = 0;

  bool has_turn_ = false;
  sc_core::sc_event turn_;
};

}  // namespace torusdrive::engine
