// The module processor's side for ring programs: it streams residue polynomials through the core.
#pragma once

#include <list>
#include <map>
#include <memory>
#include <optional>
#include <tuple>
#include <vector>

#include "rtl/sim/ring.h"
#include "systemc/engine/account.h"
#include "systemc/engine/blocks/core_unit.h"
#include "systemc/engine/blocks/sockets.h"
#include "systemc/engine/board.h"
#include "systemc/kernels/huge_buffer.h"
#include "systemc/kernels/residues.h"
#include "systemc/kernels/thread_pool.h"

namespace torusdrive::engine {

using Tower = std::vector<std::shared_ptr<const kernels::PrimeRing>>;

// Comes before a run's streams. The rings are within the board's limits. Throws std::bad_alloc.
struct SetTower {
  std::vector<rtl::Ring> rings;
  // The answers. `scratch` stands for the cache, and has room for kScratchResidues.
  Tower tower{};
  uint64_t* scratch = nullptr;
};
constexpr size_t kScratchResidues = size_t{3} * wire::kMaxModuli + 1;

// One operation on several residues, back to back. No task reads what another writes. The unit charges the
// account itself, and answers 0 cycles. Throws Lockstep Mismatch.
struct ResidueStream {
  Account& account;
  kernels::ResidueOp op;
  unsigned log_n;
  const std::vector<kernels::ResidueTask>& tasks;
};

using RingControl = Control<SetTower, ResidueStream>;

class RingUnit : public sc_core::sc_module {
 public:
  // Lockstep replays each kernel's first residue with a new tower, and then one in so many.
  static constexpr uint64_t kResiduesPerCheck = 200'000;

  // Without a core, the board lists no ring instruction.
  RingUnit(const sc_core::sc_module_name& name, const Board& board, wire::Fidelity fidelity,
           kernels::ThreadPool& pool, CoreUnit* core)
      : sc_module(name), board_(board), fidelity_(fidelity), pool_(pool), core_(core) {}

  Cycles Serve(SetTower& request);
  Cycles Serve(const ResidueStream& stream);

  RingControl::Target control{"control", *this};

 private:
  std::shared_ptr<const kernels::PrimeRing> Recall(const rtl::Ring& ring);
  void Charge(const ResidueStream& stream);
  void ChargeCore(const ResidueStream& stream, rtl::CoreOperation operation);
  void OnKernels(const ResidueStream& stream);
  std::vector<rtl::Polynomial> OnCore(const ResidueStream& stream, size_t first, size_t count);
  void InLockstep(const ResidueStream& stream);

  const Board& board_;
  const wire::Fidelity fidelity_;
  kernels::ThreadPool& pool_;
  CoreUnit* core_;
  Tower tower_;
  std::list<Tower::value_type> recent_;  // The latest first.
  std::optional<kernels::HugeBuffer> scratch_;
  // The residues until the next check, by operation, log2 N, and whether the prime is a short one.
  std::map<std::tuple<kernels::ResidueOp, unsigned, bool>, uint64_t> unchecked_;
  uint64_t checks_ = 0;
};

}  // namespace torusdrive::engine
