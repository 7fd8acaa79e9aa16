// Packed columns and packed results. The Rust tests compare packs under real keys with tfhe-rs's.
#include "systemc/tests/wide_host.h"

namespace torusdrive::engine::test {
namespace {

// A pack has 32 mask words and 8 bodies of 10 bits, in 7 words.
constexpr size_t kMasks = 32, kSamples = 8, kBits = 10, kPackBytes = 56;
const Line kStop{Op::kStop, {}}, kEnd{Op::kEnd, {}}, kFetch{Op::kFetch, {1, 0}};

// Its PackKSK is zeros, so a pack has a mask of zeros and the samples' own bodies.
struct PackHost : WideHost {
  explicit PackHost(Model model = Model::kNative) : WideHost(model) {
    const WideKeys keys(set, 5);
    Put(DescribeKey(set, 0, 4, 8 * keys.bkntt.size()), BytesOf(keys.bkntt));
    Put(DescribeKey(set, 0, 5, zeros.size()), zeros);
    inputs = Stage(Describe(Type::kComputeOnRead, 77, 0, 2 * kPackBytes), BytesOf(packs));
  }

  Reply Scan(const std::vector<Line>& lines) {
    Put(Type::kProgram, 0, Assemble(lines));
    return Execute(inputs, {output}, wire::kModeScan);
  }

  Bytes Written(size_t bytes) const {
    Bytes all = ReadBlocks(output);
    all.resize(bytes);
    return all;
  }

  const wire::KeySet set = Widened(KeySetOf(kMasks, 9, 1, 15, 1, 4, 3));
  const Bytes zeros = Bytes(512 * 3 * (kMasks + kSamples) * 8);
  const Wide packs = RandomWide(random, 2 * kPackBytes / 8);
  const wire::Extent output{500'000, 16, 0};
  Extents inputs;
};

// A pack's stored word, in the top bits.
uint64_t WordOf(const uint64_t* pack, size_t index) {
  uint64_t word = 0;
  for (size_t bit = index * kBits; bit < (index + 1) * kBits; ++bit)
    word = word >> 1 | (pack[bit / 64] >> bit % 64) << 63;
  return word;
}

TEST(Packs, AFetchGivesTheSampleAtEachCoefficientInTurn) {
  PackHost host;
  std::vector<Wide> expected(11, Wide(513));
  for (size_t row = 0; row < expected.size(); ++row) {
    const uint64_t* pack = &host.packs[row / kSamples * kPackBytes / 8];
    const size_t at = row % kSamples;
    for (size_t word = 0; word < kMasks; ++word) {
      const size_t i = word % kSamples;
      const uint64_t value = WordOf(pack, word - i + (at + kSamples - i) % kSamples);
      expected[row][word] = i <= at ? value : -value;
    }
    expected[row].back() = WordOf(pack, kMasks + at);
  }
  ASSERT_TRUE(host.Succeeded(
      host.Scan({{Op::kPacked, {0, 11}}, {Op::kWhile, {0, 1}}, kFetch, {Op::kEmit, {1}}, kEnd, kStop})));
  EXPECT_EQ(host.Written(11 * 513 * 8), Joined(expected));
}

TEST(Packs, TheLastPackHasRoundedBodiesAndThenZeros) {
  PackHost host;
  std::vector<Line> program;
  for (uint64_t id = 0; id < 10; ++id) program.push_back({Op::kPack, {id}});
  program.push_back(kStop);
  ASSERT_TRUE(host.Succeeded(host.Scan(program)));
  Wide found(2 * kPackBytes / 8);
  std::memcpy(found.data(), host.Written(2 * kPackBytes).data(), 2 * kPackBytes);
  for (size_t id = 0; id < 2 * kSamples; ++id) {
    const uint64_t body = id < 10 ? (host.samples[id].back() + (uint64_t{1} << 53)) >> 54 << 54 : 0;
    EXPECT_EQ(WordOf(&found[id / kSamples * kPackBytes / 8], kMasks + id % kSamples), body) << id;
  }
}

TEST(Packs, UnpackingGivesTheSameWordsAtEveryFidelity) {
  Bytes first;
  const auto counters = AtEveryFidelity([&](Model model) {
    PackHost host(model);
    EXPECT_TRUE(host.Succeeded(
        host.Scan({{Op::kPacked, {0, 9}}, kFetch, {Op::kUnpack, {0, 1}}, {Op::kEmit, {1}}, kStop})));
    if (first.empty()) first = host.Written(513 * 8);
    EXPECT_EQ(host.Written(513 * 8), first);
    return host.Counters();
  });
  EXPECT_EQ(counters.at(Model::kRtl).bootstraps, 1U);
  EXPECT_EQ(counters.at(Model::kRtl).rtl_transforms, kMasks * 4);
}

TEST(Packs, AreCheckedBeforeTheyRun) {
  PackHost host;
  const Line declare{Op::kPacked, {0, 9}}, pack{Op::kPack, {0}};
  std::vector<Line> too_many(11, kFetch);
  too_many.front() = {Op::kPacked, {0, 9}};
  too_many.insert(too_many.end(), {pack, kStop});
  const std::tuple<std::vector<Line>, Status, const char*> cases[] = {
      {{{Op::kPacked, {0, 0}}, pack, kStop}, Status::kBadProgram, "declares 0 samples"},
      {{{Op::kPacked, {0, UINT64_MAX}}, pack, kStop}, Status::kBadProgram, "outside 1 to 2^40"},
      {{{Op::kPacked, {0, 17}}, pack, kStop}, Status::kSizeMismatch, "the packs of 17 samples have 168"},
      {{declare, declare, pack, kStop}, Status::kBadProgram, "an earlier instruction names column 0"},
      {{{Op::kWhile, {0, 1}}, declare, kFetch, kEnd, kStop}, Status::kBadProgram, "inside a loop"},
      {{pack, {Op::kEmit, {0}}, kStop}, Status::kBadProgram, "would mix packs"},
      {{pack, {Op::kReturn, {0}}}, Status::kBadProgram, "would mix packs"},
      {too_many, Status::kSizeMismatch, "which has 9 samples"},
  };
  for (const auto& [program, status, sentence] : cases)
    EXPECT_TRUE(host.Failed(host.Scan(program), status, sentence)) << sentence;

  wire::KeySet other = host.set;
  other.base_log = 14;
  host.Put(DescribeKey(other, 0, 5, host.zeros.size()), host.zeros);
  EXPECT_TRUE(host.Failed(host.Scan({pack, kStop}), Status::kKeyMismatch, "UnpackNTT and PackKSK"));
  host.Release(wire::ReleaseScope::kRegister, Type::kKey, 4);
  EXPECT_TRUE(host.Failed(host.Scan({pack, kStop}), Status::kMissingRegister, "UnpackNTT"));
  EXPECT_EQ(host.Counters().programs, 0U);
}

TEST(Packs, ARandomProgramRunsOrIsRefusedBeforeItStarts) {
  PackHost host;
  const Line lines[] = {{Op::kPacked, {0, 9}},
                        {Op::kPacked, {0, 16}},
                        {Op::kPacked, {1, 1}},
                        {Op::kWhile, {0, 2}},
                        kEnd,
                        kFetch,
                        kFetch,
                        {Op::kUnpack, {1, 1}},
                        {Op::kPack, {1}},
                        {Op::kPack, {2}},
                        {Op::kBootstrap, {0, 1}},
                        {Op::kHomAdd, {1, 2}},
                        {Op::kEmit, {1}}};
  uint64_t ran = 0;
  for (int turn = 0; turn < 1000; ++turn) {
    std::vector<Line> program(turn % 2, lines[0]);
    for (size_t left = 1 + host.random() % 6; left > 0; --left)
      program.push_back(lines[host.random() % std::size(lines)]);
    program.push_back(kStop);
    ran += static_cast<bool>(host.Succeeded(host.Scan(program)));
    ASSERT_EQ(host.Counters().programs, ran);
  }
  EXPECT_GT(ran, 50U);
}

}  // namespace
}  // namespace torusdrive::engine::test
