// The module processor: it serves the firmware's two queues of operations.
#pragma once

#include <list>
#include <memory>
#include <vector>

#include "systemc/platform/card_units.h"
#include "systemc/platform/cores/calibration.h"
#include "systemc/platform/cores/core.h"
#include "systemc/platform/data_movers.h"

namespace torusdrive::engine {

// Bootstraps wait until the other queue is empty, and then all that have the same keys are computed as one
// batch. In device time they run one after another, or as many at once as the board's own batch holds. On a
// card they run beside the firmware instead, in the batches that its sequencer would make.
class ModuleProcessor : public Block {
 public:
  struct Parts {
    const Board& board;
    Monitor& monitor;
    Ledger& ledger;
    HostPort& host;
    DataMovers& movers;
    Calibration& calibration;
    Core& core;
    kernels::ThreadPool& pool;
  };

  ModuleProcessor(const sc_core::sc_module_name& name, const Parts& parts);

  bool HasWork() const override {
    return !operations_.entries.empty() || !bootstraps_.entries.empty() || bootstraps_.HasEnded();
  }

  BusPort bus{"bus"};

 private:
  using Entry = Queue<hal::Operation>::Entry;

  void Serve() override;
  void ServeBatch();
  void KeepUpWithCard();
  void AwaitCard();
  void StartOnCard(size_t bootstraps);
  void EndOnCard();
  void ComputeBatch(const std::vector<Entry*>& batch);
  uint64_t Compute(Entry& entry);
  template <typename Word>
  void ComputeLinear(const hal::Operation& operation);
  void ComputePack(const hal::Operation& operation);
  void ComputeLookUp(Entry& entry);
  void ComputeStream(Entry& entry);
  void SetTower(const hal::Operation& operation);
  // Takes the entry's device time, unless computing it has failed.
  Ending Time(const Entry& entry, Ending computed, bool shares_time = false);

  Progress ProgressOf(const std::vector<Entry*>& entries);
  Key KeyOf(const hal::Operation& operation);

  const Parts parts_;
  Queue<hal::Operation> operations_, bootstraps_;
  CardPipeline card_{parts_.board, parts_.calibration};
  size_t taken_in_ = 0;  // The bootstraps of a card whose submission has taken its time.
  Tower tower_;
  std::list<Tower::value_type> recent_rings_;  // The latest first, with their twiddles.
};

}  // namespace torusdrive::engine
