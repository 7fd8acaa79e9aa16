// The core that a board file names: its RTL, and the cycles that it takes.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "rtl/sim/simulator.h"
#include "systemc/engine/blocks/core_tasks.h"
#include "systemc/engine/board.h"
#include "systemc/kernels/shape.h"

namespace torusdrive::engine {

// Given null pointers, a call computes nothing, and gives the cost of a run on zeros that is made once.
class CoreUnit {
 public:
  struct Cost {
    Cycles working;  // With keys and twiddles that never hold it up.
    Cycles waiting;  // What the board's memories add to that.
  };

  // Throws std::runtime_error if the core does not build.
  CoreUnit(const Board& board, rtl::WaveSetup waves);

  bool Has(rtl::CoreOperation operation) const { return spec_.operations.count(operation) != 0; }

  // out = the operation on `count` polynomials of a and, if it is pointwise, b.
  Cost Stream(rtl::CoreOperation operation, const kernels::Shape& shape, size_t count, uint64_t* out,
              const uint64_t* a, const uint64_t* b);
  // One step, on words as wide as the torus. It chooses between the accumulator and `other`, or without that,
  // its rotation. The cost leaves out Moves.
  Cost Cmux(const kernels::Shape& shape, void* accumulator, const void* other, const void* key,
            uint64_t rotation);
  // A ring program's polynomial, with the core's slot for its ring.
  struct Residue {
    unsigned slot;
    rtl::Ring ring;
    rtl::Polynomial words;
    rtl::Polynomial operands{};
  };
  // Of a stream of residues. StreamResidues throws if it takes any other time.
  Cost ResidueCost(rtl::CoreOperation operation, const rtl::Ring& ring, size_t count);
  Polynomials StreamResidues(rtl::CoreOperation operation, const std::vector<Residue>& residues);

  // Of loading `loads` accumulators, and storing one.
  Cost Moves(const kernels::Shape& shape, size_t loads);

 private:
  struct Instance {
    rtl::WaveSetup waves;
    std::optional<rtl::Simulator> simulator{};
    std::map<unsigned, rtl::Ring> rings{};  // By slot.
  };

  struct Outcome {
    Polynomials results;
    Cycles cycles;
  };

  using Rings = std::map<unsigned, rtl::Ring>;

  Outcome Run(Instance& instance, const Rings& rings, const Tasks& tasks, const rtl::Stalls& supplies);
  Outcome Run(Instance& instance, const kernels::Shape& shape, const Tasks& tasks, bool supplied);
  Cost OnZeros(rtl::CoreOperation operation, const rtl::Ring& ring, size_t count);
  Cost Calibrated(rtl::CoreOperation operation, const kernels::Shape& shape, size_t count,
                  const std::function<Tasks()>& on_zeros);
  Cost AsCalibrated(const Cost& cost, const Outcome& outcome) const;
  Instance& Worker() { return traced_.waves.path.empty() ? plain_ : traced_; }

  const Board& board_;
  const rtl::CoreSpec& spec_;
  Instance plain_{}, traced_;
  // By operation, log2 N and count.
  std::map<std::tuple<rtl::CoreOperation, unsigned, size_t>, Cost> residue_costs_;
  // By operation, N, count, and for a step k, whether it is unrolled, the torus and the base.
  std::map<std::tuple<rtl::CoreOperation, size_t, size_t, size_t, bool, unsigned, unsigned>, Cost> costs_;
};

}  // namespace torusdrive::engine
