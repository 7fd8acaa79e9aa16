// The module processor: the ring and vector operations of the paper's Table 1.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "systemc/engine/account.h"
#include "systemc/engine/blocks/core_unit.h"
#include "systemc/engine/blocks/ntt_unit.h"
#include "systemc/engine/blocks/sockets.h"
#include "systemc/engine/board.h"
#include "systemc/kernels/shape.h"
#include "systemc/kernels/thread_pool.h"

namespace torusdrive::engine {

// Addresses are in the cache. Vector operations cover `count` words, and ring operations `count` polynomials.
// Those with 32 in their names work on words of the shape's torus.
struct Operation {
  enum class Code {
    kNtt,               // Ring: `out` in place, on the RTL.
    kIntt,              // Likewise.
    kMulMod64,          // out = a * b mod p.
    kAddMod64,          // out = a + b mod p.
    kKeySwitch,         // out = the key switch of a. The KSK streams from `b` in main memory. No count.
    kPrivateKeySwitch,  // Likewise with PrvKSKNTT, to one level of a selector at `out` in main memory.
    kDecomp,            // out = the digits of a, level by level.
    kAdd32Acc,          // out = a + b, where b holds residues mod p, to be lifted to the torus.
    kSub32Acc,          // out = a - b.
    kAdd32Vr,           // out = a + b.
    kSub32Vr,           // out = a - b.
    kIntMult32,         // out = a * scalar.
    kRingRot,           // Ring: out = a * X^scalar.
    kVectorRot,         // out[(i + scalar) % count] = a[i].
    kSampleExt,         // out = coefficient `scalar` of the accumulator a. No count.
    kToFhewRing,        // `out` in place, from the torus to FHEW's modulus.
    kFromFhewRing,      // And back.
    kCmux,  // On the accumulator `out`, with the GGSW at `b` in main memory, and a rotation by `scalar`. If
            // `count` is 1, the other choice is `a`.
    kCmuxMoves,  // The time to load `count` accumulators into the core, and to store one.
  };

  Code code;
  kernels::Shape shape;
  uint64_t count;
  Address out;
  Address a = 0;
  Address b = 0;
  uint64_t scalar = 0;
  bool time_only = false;  // Gives the cost and computes nothing.

  // Answers.
  bool on_core = false;  // Whether the board's own core did it, so that its cycles were measured.
  Cycles waited = 0;     // For keys or twiddles, besides those cycles.
  // Also besides them: the part of a whole CMux in which the platform paper's butterflies work.
  Cycles forward = 0, inverse = 0;
};

// What the operation's cost counts as.
const Activity& ActivityOf(Operation::Code code);

using ModuleControl = Control<Operation>;

class ModuleProcessor : public sc_core::sc_module {
 public:
  ModuleProcessor(const sc_core::sc_module_name& name, const Board& board, NttUnit& ntt,
                  kernels::ThreadPool& pool, CoreUnit* core = nullptr)
      : sc_module(name), board_(board), ntt_(ntt), core_(core), pool_(pool) {}

  // Answers with the time of the operation's unit alone.
  Cycles Serve(Operation& operation);

  ModuleControl::Target control{"control", *this};
  MemoryInitiator cache{"cache"};
  MemoryInitiator main_memory{"main_memory"};

 private:
  std::optional<CoreUnit::Cost> OnCore(const Operation& operation);
  Cycles SetButterfliesApart(Operation& operation) const;
  Cycles Transform(const Operation& operation);
  Cycles LaneCycles(const Operation& operation) const;
  template <typename Word>
  void Compute(const Operation& operation);

  const Board& board_;
  NttUnit& ntt_;
  CoreUnit* core_;  // Takes the place of ntt_, and of the units whose operations it has.
  kernels::ThreadPool& pool_;
  std::vector<uint64_t> idle_half_;
};

}  // namespace torusdrive::engine
