// The bootstraps of one program, which share a pass over the keys.
#include "systemc/tests/wide_host.h"

namespace torusdrive::engine::test {
namespace {

// Pairs of a test vector and a sample. A sample that comes again must wait for its own result, so the batches
// have 10 and 3.
const std::vector<uint64_t> kRun[] = {{0, 0}, {1, 1}, {0, 2}, {0, 3}, {1, 4}, {1, 5}, {0, 6},
                                      {1, 7}, {0, 8}, {1, 0}, {1, 2}, {0, 9}, {0, 9}};
constexpr uint64_t kShared = 9 + 2;

// Runs kRun, and expects the reference's ten samples.
template <typename Sample, typename AnyKeys>
wire::Counters RunAll(Host& host, const AnyKeys& keys, const std::vector<Sample>& tvs,
                      std::vector<Sample> samples) {
  std::vector<Line> program;
  for (const auto& operands : kRun) {
    program.push_back({Op::kBootstrap, operands});
    samples[operands[1]] = keys.Bootstrap(tvs[operands[0]], samples[operands[1]]);
  }
  for (uint64_t id = 0; id < samples.size(); ++id) program.push_back({Op::kEmit, {id}});
  program.push_back({Op::kStop, {}});
  EXPECT_EQ(host.Try(program, samples.size()).data, Joined(samples));
  return host.Counters();
}

wire::Counters RunNarrow(Model model) {
  ReadyHost host(model);
  std::mt19937 random(11);
  const std::vector<Words> tvs{host.tv, RandomWords(random, host.tv.size())};
  host.Put(Type::kTestVector, 1, BytesOf(tvs[1]));
  std::vector<Words> samples(10);
  for (uint32_t id = 0; id < samples.size(); ++id) host.PutSample(id, samples[id] = RandomWords(random, 7));
  return RunAll(host, SmallKeys(), tvs, samples);
}

wire::Counters RunWide(Model model) {
  static const WideKeys keys(Widened(KeySetOf(4, 9, 1, 23, 1, 4, 4)), 2);
  WideHost host(model, keys);
  return RunAll(host, keys, host.tvs, host.samples);
}

TEST(Batches, GiveTheBytesAndTheTimeOfOneBootstrapAfterAnother) {
  for (const auto run : {RunNarrow, RunWide}) {
    const auto counters = AtEveryFidelity(run);
    EXPECT_EQ(counters.at(Model::kRtl).shared_bootstraps, 0U);
    EXPECT_EQ(counters.at(Model::kNative).shared_bootstraps, kShared);
    EXPECT_EQ(counters.at(Model::kLockstep).shared_bootstraps, kShared);
    EXPECT_EQ(counters.at(Model::kLockstep).lockstep_checks, 1U);
  }
}

TEST(Batches, WaitForASampleBeforeItIsPagedOut) {
  for (const auto run : {RunNarrow, RunWide}) EXPECT_GT(run(Model::kPaged).page_outs, 0U);
}

// Two bootstraps for each row, of which the second waits for the first. Expects the reference's results.
void Scan(ReadyHost& host, size_t count) {
  std::mt19937 random(12);
  std::vector<Words> rows(count), expected;
  for (Words& row : rows) {
    row = RandomWords(random, 7);
    std::map<uint64_t, Words> samples{{0, host.sample}, {1, SmallKeys().Bootstrap(host.tv, row)}};
    std::vector<Words> stack;
    Interpret({Op::kHomAdd, {1, 0}}, host.tv, samples, stack);
    expected.push_back(SmallKeys().Bootstrap(host.tv, samples[1]));
  }
  const Line bootstrap{Op::kBootstrap, {0, 1}};
  host.Put(Type::kProgram, 0,
           Assemble({{Op::kWhile, {0, 1}},
                     {Op::kFetch, {1, 0}},
                     bootstrap,
                     {Op::kHomAdd, {1, 0}},
                     bootstrap,
                     {Op::kEmit, {1}},
                     {Op::kEnd, {}},
                     {Op::kStop, {}}}));
  const Extents column = host.Stage(Describe(Type::kComputeOnRead, 0, 0, count * 28), Joined(rows));
  const Extents result{{1, static_cast<uint32_t>(Padded(Joined(expected)).size() / wire::kBlockBytes), 0}};
  ASSERT_TRUE(host.Succeeded(host.Execute(column, result, wire::kModeScan)));
  EXPECT_EQ(host.ReadBlocks(result[0]), Padded(Joined(expected)));
}

TEST(Batches, ReachAcrossOtherInstructionsAndTheRowsOfAScan) {
  ReadyHost host(Model::kNative);
  Scan(host, 40);
  EXPECT_EQ(host.drive.batches, (std::vector<size_t>{16, 16, 16, 16, 8, 8}));
}

TEST(Batches, AScanRunsNoFurtherAheadThanTheQueueHolds) {
  constexpr size_t kRows = 300, kRowsInTwoExtents = 2 * wire::kBlockBytes / 28, kQueueDepth = 16;
  ReadyHost host(Model::kNative);
  host.Put(Type::kProgram, 0,
           Assemble({{Op::kWhile, {0, 1}},
                     {Op::kFetch, {1, 0}},
                     {Op::kBootstrap, {0, 1}},
                     {Op::kEmit, {1}},
                     {Op::kEnd, {}},
                     {Op::kStop, {}}}));
  const Extents column = host.Stage(Describe(Type::kComputeOnRead, 0, 0, kRows * 28),
                                    Joined(std::vector<Words>(kRows, host.sample)), wire::kBlockBytes);
  size_t batches_before_the_last_extent = 0;
  host.drive.before_ssd = [&](bool, uint64_t lba) {
    if (lba == column.at(2).lba) batches_before_the_last_extent = host.drive.batches.size();
    return Status::kSuccess;
  };
  ASSERT_TRUE(host.Succeeded(host.Execute(column, {{1, 3, 0}}, wire::kModeScan)));
  EXPECT_EQ(batches_before_the_last_extent, kRowsInTwoExtents / kQueueDepth);
  EXPECT_EQ(host.drive.batches.size(), DivideUp(kRows, kQueueDepth));
}

// One bootstrap wakes 40, of which 24 find the queue full.
std::vector<Line> FanOut() {
  std::vector<Line> program{{Op::kBootstrap, {0, 0}}};
  for (uint64_t id = 1; id <= 40; ++id)
    program.insert(program.end(), {{Op::kMove, {id, 0}}, {Op::kBootstrap, {0, id}}});
  program.push_back({Op::kReturn, {40}});
  return program;
}

TEST(Batches, TakeTheBootstrapsThatFoundTheQueueFull) {
  ReadyHost host(Model::kNative);
  EXPECT_EQ(host.Run(FanOut()), SmallKeys().Bootstrap(host.tv, SmallKeys().Bootstrap(host.tv, host.sample)));
  EXPECT_EQ(host.drive.batches, (std::vector<size_t>{1, 16, 16, 8}));
}

TEST(Batches, AnAbortEndsTheBootstrapsThatFoundTheQueueFull) {
  ReadyHost host(Model::kNative);
  host.drive.after_native = [&](uint32_t*, size_t) { host.drive.cancelled = host.drive.batches.size() > 1; };
  EXPECT_TRUE(host.Failed(host.Try(FanOut()), Status::kAbortRequested, "after 41 instructions"));
  EXPECT_EQ(host.Counters().bootstraps, 1U);
}

TEST(Batches, ShareAScanEvenlyAmong64Threads) {
  ReadyHost many(Model::kManyThreads), two(Model::kNative);
  Scan(many, 1024);
  Scan(two, 1024);
  EXPECT_EQ(many.drive.batches, std::vector<size_t>(4, 512));
  // No thread had more than a 64th of any batch.
  EXPECT_EQ(many.Counters().cmuxes, 2048 * SmallKeys().n);
  EXPECT_EQ(many.Counters().serial_cmuxes * 64, many.Counters().cmuxes);
  EXPECT_EQ(two.Counters().serial_cmuxes * 2, two.Counters().cmuxes);
  EXPECT_EQ(many.Counters().compute_cycles, two.Counters().compute_cycles);
}

TEST(Batches, OfTheBoardItselfTakeTheTimeOfOneBootstrap) {
  ReadyHost batching(Model::kBatching), serial(Model::kNative);
  Scan(batching, 16);
  Scan(serial, 16);
  EXPECT_EQ(batching.drive.Capabilities().batch, 4U);
  EXPECT_EQ(batching.Counters().bootstraps, 32U);
  EXPECT_EQ(batching.Counters().cmux_cycles * 4, serial.Counters().cmux_cycles);
}

TEST(Batches, LockstepComesToLanesOtherThanTheFirst) {
  ReadyHost host(Model::kLockstep);
  host.PutSample(1, host.sample);
  std::vector<Line> program;
  for (uint64_t i = 0; i < 4000; ++i) program.push_back({Op::kBootstrap, {0, i % 2}});
  program.push_back(kBootstrap[1]);
  host.drive.watched_lane = 1;
  host.drive.after_native = [](uint32_t* accumulator, size_t) { ++accumulator[5]; };
  EXPECT_TRUE(host.Failed(host.Try(program), Status::kLockstepMismatch, "accumulator word 5"));
  EXPECT_EQ(host.Counters().lockstep_checks, 2U);
}

TEST(Batches, AnAbortLeavesNothingForTheNextRun) {
  ReadyHost host(Model::kNative);
  host.PutSample(1, Words(7, 1 << 29));
  const std::vector<Line> program{{Op::kBootstrap, {0, 1}}, kBootstrap[0], kBootstrap[1]};
  host.drive.after_native = [&](uint32_t*, size_t index) { host.drive.cancelled = index == 5; };
  EXPECT_TRUE(host.Failed(host.Try(program), Status::kAbortRequested, "after 2 instructions"));
  host.drive.after_native = nullptr;
  host.drive.cancelled = false;
  EXPECT_EQ(host.Run(program), SmallKeys().Bootstrap(host.tv, host.sample));
}

}  // namespace
}  // namespace torusdrive::engine::test
