#include "systemc/engine/firmware/lookup.h"

#include <algorithm>

#include "systemc/engine/firmware/cmux.h"
#include "systemc/engine/firmware/twin.h"

namespace torusdrive::engine {
namespace {

using Code = Operation::Code;

void Select(Machine& m, Address selector, std::optional<uint32_t> rotation) {
  m.job.CheckCancelled();
  m.job.board.Steps(m.parameters) ? m.Operate(Code::kCmuxMoves, rotation ? 1 : 2, 0, 0)
                                  : m.job.Step("start a module");
  const Cmux cmux{m.at, Parameters(m.parameters.ForSelectors()), selector, rotation};
  if (m.twin != nullptr) m.twin->Select(cmux);
  const TimeOnly computed(m.job, m.twin != nullptr);
  RunCmux(m.job, cmux);
  m.job.CountCmuxes(1);
}

// A polynomial of the table, as a ring sample with a zero mask.
void LoadLeaf(Machine& m, Address table, uint64_t index, Address to) {
  const kernels::Shape& shape = m.parameters;
  const uint64_t bytes = shape.N * sizeof(uint64_t);
  m.Operate(Code::kIntMult32, uint64_t{shape.k} * shape.N, to, to);
  m.job.Step("start a mover");
  m.job.Move(Place::MainMemory(table + index * bytes), Place::Cache(to + shape.k * bytes), bytes);
}

// Leaves the chosen polynomial in the accumulator.
void ClimbTree(Machine& m, Address table, uint64_t leaves) {
  const uint64_t bytes = m.parameters.RingBytes();
  const auto node = [&](uint64_t index) { return Place::MainMemory(m.tree + index * bytes); };
  const auto move = [&](const Place& from, const Place& to) {
    m.job.Step("start a mover");
    m.job.Move(from, to, bytes);
  };
  if (leaves == 1) return LoadLeaf(m, table, 0, m.at.accumulator);
  for (uint64_t nodes = leaves, bit = m.parameters.LogN(); nodes > 1; nodes /= 2, ++bit) {
    const Address selector = m.Selector(bit);
    const auto load = [&](uint64_t index, Address to) {
      nodes == leaves ? LoadLeaf(m, table, index, to) : move(node(index), Place::Cache(to));
    };
    for (uint64_t x = 0; x < nodes / 2; ++x) {
      load(2 * x, m.at.accumulator);
      load(2 * x + 1, m.at.difference);
      Select(m, selector, std::nullopt);
      if (nodes > 2) move(Place::Cache(m.at.accumulator), node(x));
    }
  }
}

}  // namespace

void LookUp(Machine& m, Address table, uint64_t bits) {
  const uint64_t leaves = m.parameters.TablePolynomials(bits);
  const uint64_t rotations = std::min<uint64_t>(bits, m.parameters.LogN());
  if (m.twin != nullptr) m.twin->BeginLookUp(leaves - 1 + rotations);
  ClimbTree(m, table, leaves);
  for (uint64_t bit = 0; bit < rotations; ++bit) Select(m, m.Selector(bit), 2 * m.parameters.N - (1U << bit));
  if (m.twin != nullptr) m.twin->FinishLookUp();
  m.Operate(Code::kSampleExt, 0, m.at.first_sample, m.at.accumulator);
}

}  // namespace torusdrive::engine
