// When transfers from main memory to the cache end, if they run beside the module processor and one another.
#pragma once

#include <algorithm>
#include <vector>

#include "systemc/engine/account.h"
#include "systemc/engine/board.h"

namespace torusdrive::engine {

// A transfer takes one mover. Their latencies overlap, but their bytes share the rate of the two memories.
class MoverSchedule {
 public:
  MoverSchedule(const Board& board, const Account& account)
      : board_(board), account_(account), mover_free_(board.movers) {}

  // Starts a transfer once `ready` has come and a mover is free, and says when it ends.
  Cycles Fetch(const char* name, Cycles ready, uint64_t bytes) {
    const auto mover = std::min_element(mover_free_.begin(), mover_free_.end());
    const Cycles start = std::max(ready, *mover);
    const Cycles flowing = start + board_.LatencyCycles(board_.main_memory, board_.cache);
    const uint64_t shared_rate = std::min(board_.main_memory.bytes_per_second, board_.cache.bytes_per_second);
    memories_free_ = std::max(memories_free_, flowing) + board_.FlowCycles(bytes, shared_rate);
    *mover = std::max(memories_free_, flowing + board_.FlowCycles(bytes, board_.mover_bytes_per_second));
    account_.Note(MoverTrack(mover - mover_free_.begin()), name, start, *mover - start);
    return *mover;
  }

 private:
  const Board& board_;
  const Account& account_;
  std::vector<Cycles> mover_free_;
  Cycles memories_free_ = 0;
};

}  // namespace torusdrive::engine
