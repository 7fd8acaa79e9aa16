// Every core of the library, at a small width, through the one test bench.
#include <gtest/gtest.h>

#include "rtl/bench/bench.h"
#include "rtl/sim/ntt_core.h"
#include "rtl/sim/own_cores.h"

namespace torusdrive::rtl {
namespace {

using Op = CoreOperation;

// The boards of tests/tests/cli/cores have the same parameters, and so the same simulators.
CoreSpec Hepu() { return OwnCore("hepu_core", {{"MaxLogN", 11}, {"Slots", 5}}); }
CoreSpec Poseidon() { return OwnCore("poseidon_core", {{"Lanes", 16}, {"MaxLogN", 11}}); }
CoreSpec Cmux() { return OwnCore("cmux_core", {{"Butterflies", 8}, {"Lanes", 4}, {"MaxLogN", 12}}); }
CoreSpec Unit() { return OwnCore("unit_core", {{"Pes", 2}}); }

TEST(PlainTransform, EvaluatesAtTheOddPowersOfPsi) {
  const CoreSpec spec;
  TaskMaker maker(spec, 1);
  for (const uint64_t modulus : {uint64_t{12289}, uint64_t{134215681}, kGoldilocks}) {
    const Ring ring = RingOf(modulus, 6);
    const Polynomial words = maker.One(Op::kForward, 0, ring).data[0], spectrum = PlainForward(ring, words);
    const Polynomial back = PlainInverse(ring, spectrum);
    for (size_t i = 0; i < ring.size(); ++i) {
      const uint64_t point = ring.Power(ring.psi, 2 * ring.Reversed(i) + 1);
      uint64_t value = 0;
      for (size_t j = ring.size(); j-- > 0;) value = ring.Add(ring.Multiply(value, point), words[j]);
      EXPECT_EQ(spectrum[i], value);
      EXPECT_EQ(back[i], ring.Multiply(words[i], ring.size()));
    }
  }
}

TEST(PlainTransform, IsThatOfTheCircuitThatEqualsTfheNtt) {
  const CoreSpec spec;
  const Ring ring = RingOf(kGoldilocks, 14);
  EXPECT_EQ(ring.psi, 3333600369887534767U);
  Polynomial first = TaskMaker(spec, 2).One(Op::kForward, 0, ring).data[0], second = first;
  const Polynomial expected = PlainForward(ring, first);
  NttCore().Run({{Direction::kForward, ring.log_n, first.data(), second.data()}});
  EXPECT_EQ(first, expected);
}

TEST(NttPrimes, AreThoseThatTrialDivisionFinds) {
  for (uint64_t number = 0; number < 20'000; ++number) {
    bool expected = number > 1 && number % 8 == 1;
    for (uint64_t factor = 2; factor * factor <= number; ++factor) expected &= number % factor != 0;
    EXPECT_EQ(IsNttPrime(number, 2), expected) << number;
  }
  EXPECT_FALSE(IsNttPrime(3825123056546413051U, 0)) << "the least that fools the bases up to 23";
}

void CheckEverySize(const CoreSpec& spec, unsigned most = 15) {
  Bench bench(spec);
  for (unsigned log_n = spec.min_log_n; log_n <= std::min(most, spec.max_log_n); ++log_n)
    bench.CheckSize(log_n);
}

TEST(Cores, NttIsRight) {
  CheckEverySize(OwnCore("ntt_core", {{"Butterflies", 4}, {"StreamWords", 2}, {"MaxLogN", 10}}));
}
TEST(Cores, CmuxIsRight) { CheckEverySize(Cmux()); }
// The cards of tests/tests/drive/card/stream.rs have the same parameters.
CoreSpec Stream() {
  return OwnCore("stream_core", {{"LogN", 9}, {"Width", 32}, {"Batch", 3}, {"Radix", 32}});
}

TEST(Cores, StreamIsRight) {
  for (const CoreSpec& spec : {Stream(), OwnCore("stream_core", {{"Width", 8}, {"Batch", 4}})}) {
    for (uint64_t seed = 1; seed <= 10; ++seed) Bench(spec, seed).CheckSize(spec.max_log_n);
  }
}

TEST(Cores, HepuIsRight) { CheckEverySize(Hepu()); }
TEST(Cores, UnitIsRight) { CheckEverySize(Unit(), 8); }
TEST(Cores, FhewIsRight) { CheckEverySize(OwnCore("fhew_core", {{"Pes", 4}}), 7); }
TEST(Cores, PoseidonIsRightAsHblr) { CheckEverySize(Poseidon()); }

TEST(Cores, PoseidonIsRightAsLbhr) {
  CheckEverySize(
      OwnCore("poseidon_core", {{"LowBandwidth", 1}, {"Lanes", 8}, {"Width", 40}, {"MaxLogN", 8}}));
}

TEST(Cores, OfMnttIsTheTransformOfEveryMonomial) {
  Bench bench(Unit());
  for (const uint64_t modulus : bench.Primes(8)) {
    bench.SetRing(0, RingOf(modulus, 8));
    std::vector<Task> tasks(512, {Op::kMonomial});
    for (size_t a = 0; a < tasks.size(); ++a) tasks[a].word.rotations[0] = a;
    EXPECT_EQ(bench.Check(tasks, 20).results.size(), tasks.size());
  }
}

TEST(Cycles, HepuTakesTwoWordsACycleThroughItsLongMultiplier) {
  Bench bench(Hepu());
  bench.SetRing(0, RingOf(kGoldilocks, 9));
  EXPECT_EQ(bench.Time(Op::kForward).further, 256);
  // The streams' registers add two.
  EXPECT_EQ(bench.Time(Op::kMultiply).lone, 256 + 188 + 2);
  EXPECT_EQ(bench.Time(Op::kAdd).lone, 256 + 4 + 2);
}

TEST(Cycles, PoseidonsCoresAreNeverIdleInAStream) {
  Bench bench(Poseidon());
  bench.SetRing(0, RingOf(kGoldilocks, 9));
  const Timing timing = bench.Time(Op::kInverse);
  EXPECT_EQ(timing.further, 3 * 512 / 16);
  EXPECT_EQ(timing.twiddle_words, 3 * 512 / 8 * 21);
}

TEST(Cycles, TheStreamingCoreIsNeverIdleWithAFullBatch) {
  Bench bench(Stream());
  bench.SetRing(0, RingOf(kGoldilocks, 9));
  EXPECT_EQ(bench.Time(Op::kStep, {{}, 6, 5}).further, 2 * 5 * 512 / 32);
}

TEST(Cycles, FollowASlowSupplyOfTwiddles) {
  const CoreSpec spec = Poseidon();
  const Ring ring = RingOf(kGoldilocks, 9);
  Simulator simulator(spec);
  simulator.SetRing(0, ring);
  const Packet packet =
      Packer(spec, simulator.widths(), ring).Pack(TaskMaker(spec, 1).One(Op::kForward, 0, ring));
  Stalls two_words_a_cycle;
  two_words_a_cycle.twiddles = {2 * kSupplyWord, 2 * kSupplyWord, 0, 0};
  const Streamed free = simulator.Run({packet}), slow = simulator.Run({packet}, two_words_a_cycle);
  EXPECT_EQ(slow.results, free.results);
  EXPECT_GE(slow.finish_cycles[0], free.twiddle_words / 2);
  EXPECT_LE(slow.finish_cycles[0], free.twiddle_words / 2 + free.finish_cycles[0]);
}

}  // namespace
}  // namespace torusdrive::rtl
