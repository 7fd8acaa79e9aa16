// The 64-bit torus: its instructions, bootstraps, selectors and look-ups.
#include "systemc/kernels/operations.h"
#include "systemc/tests/wide_host.h"

namespace torusdrive::engine::test {
namespace {

const std::vector<Line> kLookUp{
    {Op::kCircuitBootstrap, {0, 0, 0, 2}}, {Op::kLookup, {2, 20, 2}}, {Op::kReturn, {20}}};

TEST(WideTorus, WorksWordByWordModulo2To64) {
  WideHost host(Model::kNative);
  const uint64_t factor = 0xFEDCBA9876543211, constant = 0x8000000100000001;
  Wide sum = host.samples[0], trivial(sum.size());
  for (size_t i = 0; i < sum.size(); ++i)
    sum[i] = (sum[i] + host.samples[1][i]) * factor - host.samples[2][i];
  sum.back() += constant;
  trivial.back() = constant;
  const Reply reply = host.Try({{Op::kHomAdd, {0, 1}},
                                {Op::kHomIntMult, {0, factor}},
                                {Op::kHomSub, {0, 2}},
                                {Op::kHomAddConst, {0, constant}},
                                {Op::kPush, {0}},
                                {Op::kConst, {0, constant}},
                                {Op::kEmit, {0}},
                                {Op::kPop, {30}},
                                {Op::kReturn, {30}}},
                               2);
  EXPECT_EQ(reply.data, Joined<Wide>({trivial, sum}));
}

TEST(WideTorus, BootstrapsAsTheReferenceAtEveryFidelity) {
  // tfhe-rs's gadgets, odd numbers of polynomials, and the widest gadgets.
  for (const wire::KeySet& set :
       {KeySetOf(5, 11, 1, 23, 1, 4, 4), KeySetOf(3, 9, 2, 7, 3, 2, 5), KeySetOf(3, 9, 1, 31, 2, 21, 3)}) {
    const WideKeys keys(Widened(set), 8);
    const auto counters = AtEveryFidelity([&](Model model) {
      WideHost host(model, keys);
      EXPECT_EQ(host.Try(kBootstrap).data, BytesOf(keys.Bootstrap(host.tvs[0], host.samples[0])));
      return host.Counters();
    });
    EXPECT_EQ(counters.at(Model::kLockstep).lockstep_checks, 1U);
    EXPECT_EQ(counters.at(Model::kRtl).rtl_transforms, keys.n * (set.levels + 1) * (keys.k + 1));
    EXPECT_EQ(counters.at(Model::kRtl).extrapolated_cycles, counters.at(Model::kRtl).compute_cycles);
  }
}

TEST(WideTorus, ExtractsSeveralSamplesFromEachBlindRotation) {
  const WideKeys& keys = CircuitKeys();
  const auto run = [&](Model model) {
    WideHost host(model);
    std::vector<Line> program;
    std::vector<Wide> expected;
    for (uint64_t id = 0; id < 3; ++id) {
      const Wide accumulator = keys.BlindRotation(host.tvs[id % 2], host.samples[id]);
      program.push_back({Op::kBlindRotate, {id % 2, id}});
      for (const uint64_t coefficient : {uint64_t{0}, 1 + 100 * id, keys.N - 1}) {
        program.push_back({Op::kExtract, {20 + expected.size(), coefficient}});
        expected.push_back(keys.Extract(accumulator, coefficient));
      }
    }
    for (uint64_t i = 0; i < expected.size(); ++i) program.push_back({Op::kEmit, {20 + i}});
    program.push_back({Op::kReturn, {0}});
    expected.push_back(host.samples[0]);
    EXPECT_EQ(host.Try(program, expected.size()).data, Joined(expected));
    return host.Counters();
  };
  const wire::Counters counters = AtEveryFidelity(run).at(Model::kNative);
  EXPECT_EQ(counters.bootstraps, 3U);
  EXPECT_EQ(counters.shared_bootstraps, 2U);
  run(Model::kPaged);
}

TEST(WideTorus, AnExtractNeedsABlindRotationAndACoefficient) {
  WideHost host(Model::kNative);
  const Line rotate{Op::kBlindRotate, {0, 0}}, extract{Op::kExtract, {1, 0}}, end{Op::kReturn, {1}};
  EXPECT_TRUE(host.Failed(host.Try({rotate, {Op::kExtract, {1, 512}}, end}), Status::kSizeMismatch,
                          "no coefficient 512"));
  for (const auto& program :
       {std::vector{extract, rotate, end},
        std::vector{rotate, {Op::kWhile, {0, 1}}, {Op::kFetch, {2, 0}}, extract, {Op::kEnd, {}}, end}}) {
    EXPECT_TRUE(host.Failed(host.Try(program), Status::kBadProgram, "an extract with no blindrotate"));
  }
  ReadyHost narrow(Model::kNative);
  EXPECT_TRUE(narrow.Failed(narrow.Try({rotate, extract, end}), Status::kUnsupportedKeySet,
                            "not on the 64-bit torus"));
}

TEST(WideTorus, AKeyCraftedAgainstTheFftGivesTheSameWordsAtEveryFidelity) {
  // Every limb and every digit is nearly as large as it can be, and all have one sign.
  WideKeys keys(Widened(KeySetOf(4, 11, 1, 23, 1, 4, 1)), 9);
  const uint64_t inverse_of_n = Power(keys.N, wire::kNttModulus - 2);
  for (uint64_t& word : keys.bkntt) word = Multiply(0x7FFF'7FFF'7FFF'7FFF - word % 16, inverse_of_n);
  for (size_t start = 0; start < keys.bkntt.size(); start += keys.N) {
    kernels::ForwardNtt(&keys.bkntt[start], keys.N);
  }
  const Wide tv(2 * keys.N, 0x3FFF'F000'0000'0000);
  const auto counters = AtEveryFidelity([&](Model model) {
    WideHost host(model, keys);
    host.Put(Type::kTestVector, 0, BytesOf(tv));
    EXPECT_EQ(host.Try(kBootstrap).data, BytesOf(keys.Bootstrap(tv, host.samples[0])));
    return host.Counters();
  });
  EXPECT_GT(counters.at(Model::kNative).fallback_cmuxes, 0U);
}

TEST(WideTorus, AWordTakesTwoLanesOfA32BitUnit) {
  const wire::KeySet set = KeySetOf(7, 9, 1, 8, 2, 4, 4);
  ReadyHost narrow(Model::kModelled, Keys(set, 1));
  WideHost wide(Model::kModelled, WideKeys(Widened(set), 1));
  narrow.Run(kBootstrap);
  wide.Try(kBootstrap);
  using C = wire::Counters;
  const auto ratio = [&](uint64_t C::*field) {
    return static_cast<double>(wide.Counters().*field) / static_cast<double>(narrow.Counters().*field);
  };
  EXPECT_EQ(ratio(&C::ntt_cycles), 1);
  EXPECT_EQ(ratio(&C::multiply_cycles), 1);
  for (const auto field : {&C::decompose_cycles, &C::accumulator_cycles, &C::key_switch_cycles}) {
    EXPECT_NEAR(ratio(field), 2, 0.02);
  }
}

TEST(LookUps, EqualTheReferenceAtEveryFidelity) {
  const WideKeys& keys = CircuitKeys();
  std::optional<Bytes> expected;
  const auto counters = AtEveryFidelity([&](Model model) {
    WideHost host(model);
    // Fewer bits than a polynomial has, as many, and trees of one and of three levels.
    const size_t widths[] = {1, 9, 10, 12};
    std::vector<Line> program{{Op::kCircuitBootstrap, {0, 0, 0, 4}},
                              {Op::kCircuitBootstrap, {1, 1, 4, 3}},
                              {Op::kCircuitBootstrap, {0, 1, 7, 2}},
                              {Op::kCircuitBootstrap, {1, 2, 8, 4}},
                              {Op::kCircuitBootstrap, {1, 3, 2, 1}}};
    std::vector<Wide> selectors(16), results{host.samples[1]};
    for (size_t i = 0; i < program.size() && !expected; ++i) {
      const auto& o = program[i].operands;
      const auto made = keys.Selectors(host.tvs[o[0]], host.samples[o[1]], o[3]);
      std::copy(made.begin(), made.end(), &selectors[o[2]]);
    }
    program.push_back({Op::kEmit, {1}});
    for (const size_t bits : widths) {
      const Wide table = host.PutTable(100 + bits, std::max(keys.N, size_t{1} << bits));
      if (!expected) results.push_back(keys.LookUp(table, selectors, bits));
      program.insert(program.end(), {{Op::kLookup, {100 + bits, 20, bits}}, {Op::kEmit, {20}}});
    }
    if (!expected) expected = Joined(results);
    program.push_back({Op::kStop, {}});
    EXPECT_EQ(host.Try(program, 5).data, expected);
    return host.Counters();
  });
  const wire::Counters& lockstep = counters.at(Model::kLockstep);
  EXPECT_EQ(lockstep.bootstraps, 5U);
  EXPECT_EQ(lockstep.shared_bootstraps, 2 + 1U)
      << "the fourth writes selector 8 again, and so starts a batch";
  EXPECT_EQ(lockstep.cmuxes, 5 * keys.n + 1 + 9 + (1 + 9) + (7 + 9));
  EXPECT_EQ(lockstep.lockstep_checks, 3U) << "a look-up of one bit leaves the check due";
}

TEST(LookUps, TakeASelectorWithMoreLevelsThanBkntt) {
  // Three levels are also no power of two, and the private gadget has the widest digit.
  wire::KeySet set = Widened(KeySetOf(3, 9, 1, 23, 1, 4, 1));
  set.circuit_base_log = 21;
  set.circuit_levels = 3;
  set.private_base_log = 31;
  set.private_levels = 1;
  const WideKeys keys(set, 10);
  AtEveryFidelity([&](Model model) {
    WideHost host(model, keys);
    const Wide table = host.PutTable(2, keys.N);
    EXPECT_EQ(host.Try(kLookUp).data,
              BytesOf(keys.LookUp(table, keys.Selectors(host.tvs[0], host.samples[0], 2), 2)));
    return host.Counters();
  });
}

TEST(LookUps, AreSampledInLockstep) {
  WideHost host(Model::kLockstep);
  host.PutTable(2, 512);
  host.Try(kBootstrap);  // The bootstraps' own check is no longer due.
  host.drive.after_rtl = [](uint32_t* accumulator) { ++accumulator[3]; };
  EXPECT_TRUE(host.Failed(host.Try(kLookUp), Status::kLockstepMismatch, "of a look-up"));
  host.drive.after_rtl = nullptr;
  EXPECT_TRUE(host.Succeeded(host.Try(kLookUp)));
}

TEST(LookUps, AreCheckedBeforeTheyRun) {
  WideHost host(Model::kNative);
  host.PutTable(2, 512);
  const Line four{Op::kCircuitBootstrap, {0, 0, 0, 4}}, stop{Op::kStop, {}};
  const std::tuple<std::vector<Line>, Status, const char*> cases[] = {
      {{{Op::kCircuitBootstrap, {0, 0, 0, 0}}, stop}, Status::kBadProgram, "makes 0 selectors"},
      {{{Op::kCircuitBootstrap, {0, 0, 0, 5}}, stop}, Status::kBadProgram, "makes 5 selectors"},
      {{{Op::kCircuitBootstrap, {0, 0, 13, 4}}, stop}, Status::kBadProgram, "from number 13"},
      {{{Op::kCircuitBootstrap, {0, 0, UINT64_MAX, 2}}, stop}, Status::kBadProgram, "the last is 15"},
      {{four, {Op::kLookup, {2, 0, 0}}, stop}, Status::kBadProgram, "looks up 0 bits"},
      {{four, {Op::kLookup, {2, 0, 17}}, stop}, Status::kBadProgram, "looks up 17 bits"},
      {{four, {Op::kLookup, {2, 0, 5}}, stop}, Status::kBadProgram, "selector 4"},
      {{{Op::kWhile, {0, 1}}, {Op::kFetch, {0, 0}}, four, {Op::kEnd, {}}, kLookUp[1], stop},
       Status::kBadProgram,
       "selector 0"},
      {{four, {Op::kLookup, {0, 0, 4}}, stop}, Status::kSizeMismatch, "test vector 0"},
      {{{Op::kCircuitBootstrap, {2, 0, 0, 1}}, stop}, Status::kSizeMismatch, "test vector 2"},
  };
  for (const auto& [program, status, sentence] : cases) {
    EXPECT_TRUE(host.Failed(host.Try(program), status, sentence)) << sentence;
  }

  wire::KeySet other = CircuitKeys().set;
  other.private_levels = 1;
  const Bytes half(4 * CircuitKeys().private_key.size());
  host.Put(DescribeKey(other, 0, 3, half.size()), half);
  EXPECT_TRUE(host.Failed(host.Try(kLookUp), Status::kKeyMismatch, "PrvKSKNTT"));
  host.Release(wire::ReleaseScope::kRegister, Type::kKey, 3);
  EXPECT_TRUE(host.Failed(host.Try(kLookUp), Status::kMissingRegister, "PrvKSKNTT"));
  EXPECT_EQ(host.Counters().programs, 0U);
  EXPECT_TRUE(host.Succeeded(host.Try(kBootstrap))) << "only selectors need that key";

  ReadyHost narrow(Model::kModelled);
  EXPECT_TRUE(
      narrow.Failed(narrow.Try({four, stop}), Status::kUnsupportedKeySet, "no circuit bootstrapping"));
}

TEST(WideTorus, RefusesKeySetsThatMixTheVariants) {
  using Set = wire::KeySet;
  Host host;
  for (const auto& [field, value, sentence] : {std::tuple{&Set::modulus_switch, 0, "modulus_switch is 0"},
                                               {&Set::torus_bits, 32, "blind_rotation is 1"},
                                               {&Set::log_polynomial_size, 13, "log_polynomial_size is 13"},
                                               {&Set::circuit_levels, 0, "circuit_levels = 0"},
                                               {&Set::private_levels, 5, "75 bits"},
                                               {&Set::base_log, 32, "base_log is 32"}}) {
    Set set = CircuitKeys().set;
    set.*field = value;
    EXPECT_TRUE(host.Failed(host.Load({host.Reserve(DescribeKey(set, 0, 1, 4096))}),
                            Status::kUnsupportedKeySet, sentence));
    EXPECT_TRUE(host.Failed(host.Prices(set), Status::kUnsupportedKeySet, sentence));
  }
}

}  // namespace
}  // namespace torusdrive::engine::test
