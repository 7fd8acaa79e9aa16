// Queued commands share a pass over the keys, and nothing but the wall time shows it.
#include <deque>

#include "systemc/engine/tests/host.h"

namespace torusdrive::engine::test {
namespace {

using Queue = std::deque<std::pair<Sqe, Bytes>>;

// The commands that `send` would send.
Queue Record(Host& host, const std::function<void()>& send) {
  Queue queue;
  host.drive.divert = [&](const Sqe& sqe, const Bytes& data) { queue.emplace_back(sqe, data); };
  send();
  host.drive.divert = nullptr;
  return queue;
}

// Sends the first command, with up to `depth` behind it.
Reply SendNext(Host& host, Queue& queue, size_t depth = kMaxUpcoming) {
  const auto [sqe, data] = queue.front();
  queue.pop_front();
  host.drive.upcoming.assign(queue.begin(),
                             queue.begin() + static_cast<ptrdiff_t>(std::min(depth, queue.size())));
  Reply reply = host.Send(sqe, data);
  host.drive.upcoming.clear();
  return reply;
}

wire::Extent StageSample(Host& host, uint32_t id, const Words& sample) {
  return host.Stage(Describe(Type::kComputeOnRead, 0, id, 28), BytesOf(sample))[0];
}

TEST(Lookahead, EveryKindOfCommandSharesAndGetsItsOwnResult) {
  for (const bool metadata : {false, true}) {
    Host host(Model::kLockstep);
    if (metadata) host.FormatWithMetadata();
    std::mt19937 random(1);
    const Words tv = RandomWords(random, 1024);
    const std::vector<Words> x{RandomWords(random, 7), RandomWords(random, 7), RandomWords(random, 7)};
    host.PutKeys(SmallKeys());
    host.Put(Type::kTestVector, 0, BytesOf(tv));
    host.Put(Type::kProgram, 0, Assemble(kBootstrap));
    const wire::Extent leader = StageSample(host, 0, x[0]), input = StageSample(host, 0, x[1]);
    const wire::Extent written = host.Reserve(Describe(Type::kComputeOnWrite, 0, 0, 28)), output{1, 1, 0};
    const auto result = [&](size_t i) { return Padded(BytesOf(SmallKeys().Bootstrap(tv, x[i]))); };
    const auto behind_a_leader = [&](const std::function<void()>& send) {
      Queue queue = Record(host, [&] {
        host.Read(leader);
        send();
      });
      const uint64_t before = host.Counters().shared_bootstraps;
      EXPECT_EQ(SendNext(host, queue).data, result(0));
      Reply reply;
      while (!queue.empty()) EXPECT_TRUE(host.Succeeded(reply = SendNext(host, queue)));
      EXPECT_EQ(host.Counters().shared_bootstraps, before + 1);
      return reply.data;
    };
    EXPECT_EQ(behind_a_leader([&] { host.Read(input); }), result(1));
    behind_a_leader([&] { host.Write(written, BytesOf(x[2])); });
    EXPECT_EQ(host.ReadBlocks(written), result(2));
    behind_a_leader([&] { host.Execute({input}, {output}); });
    EXPECT_EQ(host.ReadBlocks(output), result(1));
    EXPECT_EQ(behind_a_leader([&] {
                host.Write(input, BytesOf(x[2]));
                host.ExecuteRead(4096);
              }),
              result(2));
  }
}

TEST(Lookahead, AResultIsNotUsedOnceAnythingBehindItHasChanged) {
  const Keys other(SmallKeys().set, 11);
  for (int change = 0; change < 4; ++change) {
    ReadyHost host(Model::kNative);
    host.Put(Type::kProgram, 0, Assemble(kBootstrap));
    const wire::Extent extent = StageSample(host, 0, host.sample);
    Queue queue = Record(host, [&] {
      host.Read(extent);
      host.Read(extent);
    });
    SendNext(host, queue);
    Keys keys = SmallKeys();
    if (change == 0) {
      host.sample[3] ^= 1U << 30;
      host.WriteBlocks(extent.lba, BytesOf(host.sample));
    } else if (change == 1) {
      std::reverse(host.tv.begin(), host.tv.end());
      host.Put(Type::kTestVector, 0, BytesOf(host.tv));
    } else if (change == 2) {
      keys.ksk = other.ksk;
      host.Put(DescribeKey(keys.set, 0, 2, 43008), BytesOf(keys.ksk));
    } else {
      keys = other;
      keys.ksk = SmallKeys().ksk;
      host.Put(DescribeKey(keys.set, 0, 1, 196608), BytesOf(keys.Bkntt()));
    }
    EXPECT_EQ(SendNext(host, queue).data, Padded(BytesOf(keys.Bootstrap(host.tv, host.sample)))) << change;
    EXPECT_EQ(host.Counters().shared_bootstraps, 0U);
  }
}

std::vector<Line> RandomProgram(std::mt19937& random) {
  std::vector<Line> lines{{Op::kPush, {random() % 9}}};
  for (int i = 0; i < 6; ++i) {
    const Op op = std::array{Op::kBootstrap, Op::kBootstrap, Op::kMove,
                             Op::kHomAdd,    Op::kHomSub,    Op::kHomIntMult}[random() % 6];
    lines.push_back({op, {op == Op::kBootstrap ? 0 : random() % 3, random() % 9}});
  }
  lines.insert(lines.end(), {{Op::kPop, {8}}, {Op::kHomAdd, {0, 8}}, kBootstrap[0], kBootstrap[1]});
  return lines;
}

TEST(Lookahead, NeitherBytesNorDeviceTimeDependOnTheDepthOfTheQueue) {
  for (const Model model : {Model::kNative, Model::kPaged}) {
    std::vector<std::vector<std::tuple<Status, uint64_t, Bytes>>> replies;
    std::vector<wire::Counters> counters;
    std::vector<uint64_t> shared;
    for (const size_t depth : {0, 1, 7}) {
      ReadyHost host(model);
      std::mt19937 random(2);
      for (uint32_t id = 0; id < 9; ++id) host.PutSample(id, RandomWords(random, 7));
      for (uint32_t id = 0; id < 5; ++id) host.Put(Type::kProgram, id, Assemble(RandomProgram(random)));
      Queue queue = Record(host, [&] {
        for (int i = 0; i < 120; ++i) {
          host.program = random() % 6;  // The last is missing.
          host.Read(StageSample(host, random() % 3, RandomWords(random, 7)));
          if (i % 7 == 0) host.Read({random() % 8, 1, 0});
          if (i % 9 == 0)
            host.Send({wire::Opcode::kExecute, 0, 0, 4, 0, static_cast<uint32_t>(i % 3)},
                      BytesOf(RandomWords(random, 4)));
        }
      });
      for (replies.emplace_back(); !queue.empty();) {
        const Reply reply = SendNext(host, queue, depth);
        replies.back().emplace_back(reply.status, reply.cycles, reply.data);
      }
      counters.push_back(host.Counters());
      shared.push_back(std::exchange(counters.back().shared_bootstraps, 0));
      EXPECT_EQ(shared.back() > shared[0], depth > 0);
      EXPECT_TRUE(replies.back() == replies[0]);
      EXPECT_EQ(BytesOf(&counters.back(), 1), BytesOf(counters.data(), 1));
    }
  }
}

TEST(Lookahead, APacedCommandIsNotDelayedByOthers) {
  for (const Model model : {Model::kNative, Model::kPaced}) {
    ReadyHost host(model);
    host.Put(Type::kProgram, 0, Assemble(kBootstrap));
    Queue queue = Record(host, [&] {
      host.ExecuteRead(28);
      host.ExecuteRead(28);
    });
    while (!queue.empty()) SendNext(host, queue);
    EXPECT_EQ(host.Counters().shared_bootstraps, model == Model::kPaced ? 0U : 1U);
  }
}

TEST(Lookahead, ReadsNoExtentThatIsLongerThanASample) {
  ReadyHost host(Model::kNative);
  host.FormatWithMetadata();
  host.Put(Type::kProgram, 0, Assemble(kBootstrap));
  const wire::Extent table = host.Stage(Describe(Type::kTestVector, 0, 1, 8192), Bytes(8192))[0];
  Queue queue = Record(host, [&] {
    host.ExecuteRead(28);
    host.Execute({table}, {{1, 1, 0}});
  });
  host.drive.before_ssd = [&](bool, uint64_t lba) {
    EXPECT_NE(lba, table.lba);
    return Status::kSuccess;
  };
  EXPECT_TRUE(host.Succeeded(SendNext(host, queue)));
}

TEST(Lookahead, LockstepStillChecksABatch) {
  ReadyHost host(Model::kLockstep);
  host.Put(Type::kProgram, 0, Assemble(kBootstrap));
  Queue queue = Record(host, [&] {
    host.ExecuteRead(28);
    host.ExecuteRead(28);
  });
  host.drive.after_native = [](uint32_t* accumulator, size_t) { ++accumulator[0]; };
  while (!queue.empty()) EXPECT_TRUE(host.Failed(SendNext(host, queue), Status::kLockstepMismatch, "word 0"));
}

}  // namespace
}  // namespace torusdrive::engine::test
