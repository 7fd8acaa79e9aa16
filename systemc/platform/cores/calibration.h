// The cycles that a board's RTL takes. They do not depend on the data, so each comes from one run on zeros,
// and serves every form of the core.
#pragma once

#include <functional>
#include <map>
#include <tuple>

#include "systemc/platform/cores/driver.h"

namespace torusdrive::engine {

class Calibration {
 public:
  struct Cost {
    Cycles working;  // With keys and twiddles that never hold it up.
    Cycles waiting;  // What the board's memories add to that.

    Cycles total() const { return working + waiting; }
  };

  Calibration(const Board& board, Driver& driver) : board_(board), driver_(driver) {}

  // Of a stream of so many polynomials: on the board's core if that has the operation, and otherwise, for a
  // transform, on the platform paper's NTT circuit.
  Cost Stream(rtl::CoreOperation operation, const Ring& ring, size_t count);
  // The same. Cycles are measured for 1 to 4 residues, and extrapolated if those grow linearly.
  Cost Residues(rtl::CoreOperation operation, const Ring& ring, size_t count);
  // Of a stream of so many pairs of transforms on the NTT circuit.
  Cycles Circuit(rtl::CoreOperation operation, unsigned log_n, size_t pairs);
  // Of one step of a blind rotation, on a core that does it whole. This leaves out Moves.
  Cost Step(const Shape& shape);
  // What one more step on each of so many accumulators adds, when they share its key and never wait for it.
  Cycles Round(const Shape& shape, unsigned accumulators);
  // Of loading so many accumulators into such a core, and storing one.
  Cost Moves(const Shape& shape, size_t loads);

  // Makes the slow runs that a blind rotation will need.
  void Prepare(const Shape& shape);

 private:
  // Whether it is on the NTT circuit, the operation, log2 N and a count. A step adds k, whether it is
  // unrolled, the torus and the base.
  using Pattern = std::tuple<bool, rtl::CoreOperation, unsigned, size_t, uint32_t, bool, uint32_t, uint32_t>;

  static Pattern PatternOf(rtl::CoreOperation operation, const Shape& shape, size_t count);
  Cost Recall(const Pattern& pattern, const std::function<Cost()>& measure);
  Cost Measure(const Ring& ring, const Tasks& tasks, const rtl::Stalls& supplies);
  void CheckWait(uint64_t bytes, uint64_t rate, uint64_t fetches) const;

  const Board& board_;
  Driver& driver_;
  std::map<Pattern, Cost> costs_;
};

}  // namespace torusdrive::engine
