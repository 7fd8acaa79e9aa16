#include "rtl/bench/bench.h"

#include <algorithm>
#include <sstream>

namespace torusdrive::rtl {
namespace {

using Op = CoreOperation;

constexpr unsigned kLightStalls = 10, kHeavyStalls = 60;
// A stream is taken as steady but for this many packets at each end.
constexpr size_t kUnsteady = 4;
// Cores with 2, 3 or 6 buffers repeat within this many.
constexpr size_t kSteady = 6;

const char* NameOf(Op operation) { return kCoreOperationNames[static_cast<size_t>(operation)]; }

}  // namespace

Bench::Bench(const CoreSpec& spec, uint64_t seed, const WaveSetup& waves)
    : spec_(spec), simulator_(spec, waves), maker_(spec_, seed) {}

std::vector<uint64_t> Bench::Primes(unsigned log_n) const {
  std::vector<uint64_t> primes;
  if (spec_.modulus_bits == 0 || spec_.modulus_bits == 64) primes.push_back(kGoldilocks);
  if (spec_.modulus_bits == 0) return primes;
  const uint64_t step = uint64_t{2} << log_n, half = uint64_t{1} << (spec_.modulus_bits - 1);
  const auto search = [&](uint64_t from, uint64_t stride) {
    for (uint64_t number = from / step * step + 1; number > 1 << 12 && number / 2 < half; number += stride) {
      if (!IsNttPrime(number, log_n)) continue;
      if (std::count(primes.begin(), primes.end(), number) == 0) primes.push_back(number);
      return;
    }
  };
  search(2 * half - 1, -step);
  search(half, step);
  // A round takes a modulus of up to 63 bits.
  if (spec_.operations.count(Op::kRound) != 0) search(half - 1, -step);
  search(std::max<uint64_t>(step, 1 << 12), step);
  if (primes.empty())
    throw std::runtime_error("no prime of the core's width suits N = " + std::to_string(1 << log_n));
  return primes;
}

void Bench::SetRing(unsigned slot, const Ring& ring) {
  call_start_ = simulator_.age();
  simulator_.SetRing(slot, ring, {kLightStalls, maker_.Below(1 << 30)});
  rings_.insert_or_assign(slot, ring);
}

Streamed Bench::Check(const std::vector<Task>& tasks, unsigned stall_percent) {
  const auto packer = [&](const Task& task) {
    return Packer(spec_, simulator_.widths(), rings_.at(task.RingSlot()));
  };
  std::vector<Packet> packets;
  packets.reserve(tasks.size());
  for (const Task& task : tasks) packets.push_back(packer(task).Pack(task));
  call_start_ = simulator_.age();
  Streamed streamed = simulator_.Run(packets, {stall_percent, maker_.Below(1 << 30)});

  for (size_t i = 0; i < tasks.size(); ++i) {
    const Ring& ring = rings_.at(tasks[i].RingSlot());
    const std::vector<uint64_t> expected =
        packer(tasks[i]).PackResults(tasks[i].operation, reference_.Do(ring, tasks[i]));
    const auto [right, given] = std::mismatch(expected.begin(), expected.end(), streamed.results[i].begin());
    if (right == expected.end()) continue;
    const size_t at = right - expected.begin(), each = packer(tasks[i]).beat_words(),
                 beat = each * spec_.polynomials;
    std::ostringstream text;
    text << "the core " << spec_.top << " gave a wrong word in packet " << i << " ("
         << NameOf(tasks[i].operation) << ", N = " << ring.size() << ", q = " << ring.modulus << ", "
         << stall_percent << "% stalls): word " << at / beat * each + at % each << " of polynomial "
         << at % beat / each << ", in beat " << at / beat << ", is " << std::showbase << std::hex << *given
         << " and should be " << *right << std::dec << "; the packet's last beat left in cycle "
         << call_start_ + streamed.finish_cycles[i] - 1;
    throw WrongWord(text.str());
  }
  return streamed;
}

void Bench::CheckRings(const std::vector<unsigned>& slots, unsigned stall_percent) {
  std::vector<Op> operations(spec_.operations.begin(), spec_.operations.end());
  if (spec_.step != StepKind::kNone) operations.insert(operations.end(), 2, Op::kStep);
  std::vector<Task> tasks;
  while (!operations.empty()) {
    std::swap(operations.back(), operations[maker_.Below(operations.size())]);
    const Op operation = operations.back();
    operations.pop_back();
    if (operation == Op::kStep) {
      const bool choice = spec_.step == StepKind::kCmux && spec_.batch == 0 && maker_.Below(2) == 0;
      // A full batch, and then one of any size.
      const unsigned accumulators = spec_.batch == 0 ? 1
                                    : tasks.empty()  ? spec_.batch
                                                     : 1 + maker_.Below(spec_.batch);
      for (Task& task : maker_.Rotation(rings_.at(0), maker_.AnyShape(rings_.at(0)), 2, accumulators, choice))
        tasks.push_back(std::move(task));
      continue;
    }
    for (size_t i = 0; i < std::max<size_t>(slots.size(), 3); ++i) {
      const unsigned slot = slots[i % slots.size()];
      if (operation != Op::kRound || rings_.at(slot).bits() < 64)
        tasks.push_back(maker_.One(operation, slot, rings_.at(slot)));
    }
  }
  Check(tasks, stall_percent);
}

void Bench::CheckSize(unsigned log_n) {
  const std::vector<uint64_t> primes = Primes(log_n);
  // As many rings at once as the core holds, from both ends of its slots.
  for (size_t next = 0; next < primes.size();) {
    std::vector<unsigned> slots;
    for (unsigned i = 0; i < spec_.slots && next < primes.size(); ++i) {
      slots.push_back(i % 2 == 0 ? i / 2 : spec_.slots - 1 - i / 2);
      SetRing(slots.back(), RingOf(primes[next++], log_n));
    }
    for (const unsigned percent : {kLightStalls, kHeavyStalls}) CheckRings(slots, percent);
  }
}

Timing Bench::Time(Op operation, const StepWord& shape) {
  const Ring& ring = rings_.at(0);
  const auto run = [&](size_t count, unsigned accumulators = 1) {
    std::vector<Task> tasks, stores;
    if (operation != Op::kStep) {
      for (size_t i = 0; i < count; ++i) tasks.push_back(maker_.One(operation, 0, ring));
      return Check(tasks);
    }
    for (Task& task : maker_.Rotation(ring, shape, count, accumulators)) {
      if (task.operation == Op::kLoad) Check({task});
      if (task.operation != Op::kLoad)
        (task.operation == Op::kStep ? tasks : stores).push_back(std::move(task));
    }
    Streamed streamed = Check(tasks);
    Check(stores);
    return streamed;
  };
  const Streamed lone = run(1);
  const uint64_t again = run(1).finish_cycles[0];
  if (again != lone.finish_cycles[0]) {
    throw std::runtime_error("the core " + spec_.top + " took " + std::to_string(lone.finish_cycles[0]) +
                             " and then " + std::to_string(again) + " cycles for a " + NameOf(operation) +
                             ", but cycles must not depend on the data");
  }
  // Each step needs the one before it on its accumulator, so rounds of a whole batch are steady from the
  // start.
  const unsigned batch = std::max(spec_.batch, 1U);
  const size_t skipped = operation == Op::kStep ? 0 : kUnsteady,
               steady = operation == Op::kStep ? batch : kSteady;
  const std::vector<uint64_t> cycles =
      run(operation == Op::kStep ? 2 : 2 * skipped + steady + 1, batch).finish_cycles;
  return {again,
          static_cast<double>(cycles[skipped + steady] - cycles[skipped]) / static_cast<double>(steady),
          lone.twiddle_words};
}

}  // namespace torusdrive::rtl
