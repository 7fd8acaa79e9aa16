// The registers, doorbells, rings and PRPs.
#include <algorithm>
#include <random>

#include "qemu-dev/tests/fake_drive.h"

namespace torusdrive::test {
namespace {

using Pcie = FakeDrive;

TEST_F(Pcie, RegistersCanBeReadAtAnyWidthAndWrittenAsQuadwords) {
  uint64_t value = 0;
  drive.function.ReadBar(0, reinterpret_cast<uint8_t*>(&value), 8);
  EXPECT_EQ(value, 0x20140103FFU);
  uint8_t minor = 0;
  drive.function.ReadBar(9, &minor, 1);
  EXPECT_EQ(minor, 4);

  value = 0x1122334455667788;
  drive.function.WriteBar(kAsq, reinterpret_cast<uint8_t*>(&value), 8);
  drive.function.WriteBar(kAsq + 1, &minor, 1);
  EXPECT_EQ(drive.Read(kAsq), 0x55667000U);
  EXPECT_EQ(drive.Read(kAsq + 4), 0x11223344U);
}

TEST_F(Pcie, OnlyAFunctionResetClearsTheAdminQueueRegisters) {
  drive.Write(kCc, 0);
  EXPECT_EQ(drive.Read(kCsts), 0U);
  EXPECT_EQ(drive.Read(kAqa), 0x1F001FU);
  Restart();
  drive.function.Reset();
  for (const uint64_t offset : {kCc, kCsts, kAqa, kAsq + 4, kAcq + 4}) EXPECT_EQ(drive.Read(offset), 0U);
}

TEST_F(Pcie, ABadConfigurationIsFatalUntilAReset) {
  // An offset, its value, and bits for CC.
  const std::vector<std::array<uint32_t, 3>> cases{{kAqa, 0x1F0000, 0}, {kAsq + 4, 9, 0}, {kAcq + 4, 9, 0},
                                                   {kCc, 0, 1 << 4},    {kCc, 0, 1 << 7}, {kCc, 0, 1 << 11}};
  for (const auto& [offset, value, bits] : cases) {
    drive.Write(kCc, 0);
    drive.Write(offset, value);
    drive.Write(kCc, kEnable | bits);
    EXPECT_EQ(drive.Read(kCsts), kFatal) << offset << " " << bits;
    Restart();
  }
}

TEST_F(Pcie, ScatteredPagesAndChainedListsCarryTheRightBytes) {
  std::mt19937 random(4);
  std::vector<uint64_t> pool(24);
  for (uint64_t& address : pool) address = ram.Allocate(4096);
  const uint64_t second_list = ram.Allocate(4096);
  for (int round = 0; round < 300; ++round) {
    std::shuffle(pool.begin(), pool.end(), random);
    const Bytes data = RandomBytes(4 * (1 + random() % (round % 2 == 0 ? 3000 : 20000)), round);
    const size_t offset = round % 3 == 0 ? 0 : random() % 1024 * 4;
    size_t pages = 0;
    for (size_t done = 0; done < data.size(); ++pages) {
      const size_t skip = pages == 0 ? offset : 0;
      const size_t bytes = std::min(4096 - skip, data.size() - done);
      std::memcpy(ram.At(pool[pages] + skip), &data[done], bytes);
      done += bytes;
    }

    Command load = Io(0x81, data.size() / 4, pool[0] + offset);
    load.prp2 = pages == 1 ? kUnmapped + 1 : pool[1];
    if (pages > 2) {
      const size_t room = 1 + random() % 12;
      uint64_t slot = load.prp2 = page + 4096 - 8 * room;
      for (size_t i = 1; i < pages; ++i, slot += 8) {
        if (slot == page + 4096 - 8 && i + 1 < pages) {
          std::memcpy(ram.At(slot), &second_list, 8);
          slot = second_list;
        }
        std::memcpy(ram.At(slot), &pool[i], 8);
      }
    }
    host.Submit(1, load);
    ASSERT_TRUE(std::equal(data.begin(), data.end(), backend.Running().data)) << round;
    backend.FinishEngine(0);
    ASSERT_EQ(host.Wait(1).status, 0);
  }
}

TEST_F(Pcie, BadPrpsGetTheirStatusAndWriteNothing) {
  const auto list = [&](std::array<uint64_t, 2> entries, size_t offset) {
    const uint64_t address = ram.Allocate(8192) + offset;
    std::memcpy(ram.At(address), entries.data(), sizeof(entries));
    return address;
  };
  const uint64_t loop = list({}, 4088);
  std::memcpy(ram.At(loop), &loop, 8);
  // Blocks, PRP1, PRP2, status.
  const std::vector<std::array<uint64_t, 4>> cases{
      {1, page + 2, page, 0x013},
      {1, page + 4, page + 4, 0x013},
      {1, kUnmapped, 0, 0x004},
      {1, 0, 0, 0x004},
      {2, ~uint64_t{4095}, 0, 0x004},
      {2, Ram::kBase + Ram::kBytes - 4096, Ram::kBase + Ram::kBytes, 0x004},
      {3, page, kUnmapped, 0x004},
      {3, page, list({page, page}, 4), 0x013},
      {3, page, list({page, page + 8}, 0), 0x013},
      {3, page, list({page, kUnmapped}, 0), 0x004},
      {3, page, loop, 0x013},
  };
  for (const uint8_t opcode : {0x01, 0x02}) {
    for (size_t i = 0; i < cases.size(); ++i) {
      Command command = BlockIo(opcode, 0, cases[i][0], cases[i][1]);
      command.prp2 = cases[i][2];
      EXPECT_EQ(IoStatus(command), Final(cases[i][3])) << i;
    }
    Command reserved = BlockIo(opcode, 0, 1, page);
    reserved.flags = 0xC0;
    EXPECT_EQ(IoStatus(reserved), Final(0x002));
  }
  EXPECT_TRUE(backend.seen.empty());
}

TEST_F(Pcie, MemoryIsUsedOnlyAsTheClientMappedIt) {
  Bytes low = RandomBytes(4096, 5);
  Bytes high = RandomBytes(4096, 6);
  drive.memory.Add(0x1000, {4096, low.data(), true, false});
  drive.memory.Add(0x2000, {4096, high.data(), true, true});
  drive.memory.Add(0x3000, {4096, nullptr, true, true});
  ASSERT_EQ(IoStatus(host.WithData(BlockIo(0x01, 0, 2), 0x1000, 8192)), 0);
  EXPECT_TRUE(host.ReadBlocks(0, 1) == low);
  EXPECT_TRUE(host.ReadBlocks(1, 1) == high);
  EXPECT_EQ(IoStatus(BlockIo(0x02, 0, 1, 0x1000)), Final(0x004));
  EXPECT_EQ(IoStatus(BlockIo(0x01, 0, 1, 0x3000)), Final(0x004));

  host.Submit(1, Io(0x86, 1, 0x2000));
  drive.memory.Remove(0x2000);
  backend.FinishEngine(0);
  EXPECT_EQ(host.Wait(1).status, Final(0x004));
}

TEST_F(Pcie, TruncatedMemoryFailsACommandOrTheController) {
  const uint64_t lost = ram.Allocate(4096);
  ram.Truncate(lost);
  EXPECT_EQ(IoStatus(BlockIo(0x01, 0, 1, lost)), Final(0x004));
  EXPECT_EQ(IoStatus(BlockIo(0x02, 0, 1, lost)), Final(0x004));

  host.Submit(1, Io(0x80));
  ram.Truncate(Ram::kBase);
  drive.Write(kDoorbells + 8, 4);
  EXPECT_EQ(drive.Read(kCsts), kReady | kFatal);
  EXPECT_TRUE(*backend.Running().cancelled);

  ram.Truncate(Ram::kBase + Ram::kBytes);
  backend.FinishEngine(0x007);
  Restart();
  EXPECT_EQ(IoStatus(Io(0x00)), 0);
}

TEST_F(Pcie, ACompletionQueueThatIsUnmappedIsFatal) {
  host.Submit(1, Io(0x80));
  drive.memory.Remove(Ram::kBase);
  backend.FinishEngine(0);
  Settle();
  EXPECT_EQ(drive.Read(kCsts), kReady | kFatal);
}

TEST_F(Pcie, AFullCompletionQueueLosesNothingAndStopsTheFetching) {
  host.CreateQueues(2, 1024, 2);
  std::vector<uint16_t> ids;
  for (int i = 0; i < 1500; ++i) {
    ids.push_back(host.Submit(2, Io(0x00)));
    Settle();
  }
  EXPECT_EQ(backend.seen.size(), pcie::kMaxOutstanding + 1);
  EXPECT_EQ(IoStatus(Io(0x00)), 0);
  Reply reply{};
  for (const uint16_t id : ids) {
    reply = host.Wait(2);
    ASSERT_EQ(reply.id, id);
  }
  EXPECT_EQ(reply.queue_head, 1500 % 1024);
}

TEST_F(Pcie, ADeletedQueuesHeldCompletionsNeverArrive) {
  host.CreateQueues(2, 8, 2);
  for (int i = 0; i < 4; ++i) host.Submit(2, Io(0x00));
  Settle();
  ASSERT_EQ(AdminStatus(Admin(0x00, 2)), 0);
  host.Wait(2);
  EXPECT_TRUE(Quiet(2));
}

TEST_F(Pcie, AQueueWithoutInterruptsRaisesNone) {
  const uint64_t ring = ram.Allocate(4096);
  ASSERT_EQ(AdminStatus(Admin(0x05, 0x70002, 1, page)), 0);
  ASSERT_EQ(AdminStatus(Admin(0x01, 0x70002, 0x20001, ring)), 0);
  drive.interrupts.clear();
  drive.Write(kDoorbells + 16, 1);
  EXPECT_EQ(ram.As<uint16_t>(page + 14) & 1, 1);
  EXPECT_TRUE(drive.interrupts.empty());
}

TEST_F(Pcie, ABadDoorbellRaisesOneEventAndChangesNothing) {
  // An offset, its value, and the event.
  const std::vector<std::array<uint32_t, 3>> cases{
      {16, 0, 0x010000}, {0xFFC, 0, 0x010000}, {8, 128, 0x010100}, {12, 1, 0x010100}};
  host.Submit(0, Admin(0x0C));
  for (const auto& [offset, value, event] : cases) {
    drive.Write(kDoorbells + offset, value);
    EXPECT_EQ(host.Wait(0).result, event);
    host.Submit(0, Admin(0x0C));
    drive.Write(kDoorbells + offset, value);
    EXPECT_TRUE(Quiet(0)) << "the event is masked until the log is read";
    EXPECT_NE(host.LogPage<uint64_t>(0x01), 0U);
  }
  EXPECT_EQ(IoStatus(Io(0x00)), 0);
}

// Mostly small or boundary values, so that commands get past their first check.
uint32_t Interesting(std::mt19937& random) {
  switch (random() % 8) {
    case 0:
      return random();
    case 1:
      return UINT32_MAX;
    case 2:
      return 1U << random() % 32;
    case 3:
      return (random() % 4) << 16 | random() % 4;
    default:
      return random() % 12;
  }
}

Command RandomCommand(std::mt19937& random, uint64_t scratch) {
  const auto address = [&] {
    return random() % 8 == 0 ? Interesting(random) : scratch + random() % 8 * 4096 + random() % 8 / 7 * 12;
  };
  Command command = Admin((random() % 13) | (random() % 4 == 0 ? 0x80 : 0), Interesting(random),
                          random() % 2 == 0 ? 0 : Interesting(random), address(), 1);
  if (random() % 4 == 0) command.nsid = Interesting(random);
  if (random() % 16 == 0) command.flags = random();
  command.prp2 = address();
  command.cdw12 = Interesting(random);
  command.cdw13 = Interesting(random);
  return command;
}

TEST_F(Pcie, EachRandomIoCommandCompletesExactlyOnce) {
  std::mt19937 random(7);
  const uint64_t scratch = ram.Allocate(9 * 4096);
  size_t successes = 0;
  for (int round = 0; round < 300; ++round) {
    std::set<uint16_t> open;
    for (int i = 0; i < 30; ++i) open.insert(host.Submit(1, RandomCommand(random, scratch)));
    while (!open.empty()) {
      Settle();
      if (!backend.engine_jobs.empty()) backend.FinishEngine(0);
      const Reply reply = host.Wait(1);
      ASSERT_EQ(open.erase(reply.id), 1U);
      successes += reply.status == 0 ? 1 : 0;
    }
    ASSERT_TRUE(Quiet(1));
  }
  EXPECT_GT(successes, 500U);
}

TEST_F(Pcie, NothingIsFetchedWhileBusMasteringIsOff) {
  drive.function.SetBusMaster(true);
  drive.function.SetBusMaster(false);
  host.Submit(1, Io(0x00));
  EXPECT_TRUE(Quiet(1));
  drive.function.SetBusMaster(true);
  drive.function.Service([](uint16_t) {});
  EXPECT_EQ(host.Wait(1).status, 0);
}

TEST_F(Pcie, ClearingBusMasterStopsAProgramAndItsAnswerNeverArrives) {
  drive.function.SetBusMaster(true);
  host.Submit(1, Io(0x86, 1, page));
  drive.function.SetBusMaster(false);
  EXPECT_TRUE(*backend.Running().cancelled);
  drive.function.SetBusMaster(true);
  backend.Running().data[0] = 7;
  backend.FinishEngine(0);
  EXPECT_TRUE(Quiet(1));
  EXPECT_EQ(ram.As<uint8_t>(page), 0);
  EXPECT_EQ(drive.Read(kCsts), kReady | kFatal);
  Restart();
}

TEST_F(Pcie, ClearingBusMasterDropsCommandsThatWereNotFetchedYet) {
  drive.function.SetBusMaster(true);
  // The ring's zeros are a command, and nothing is served between the doorbell and the clearing.
  const uint32_t tail = 1;
  drive.function.WriteBar(kDoorbells + 8, reinterpret_cast<const uint8_t*>(&tail), sizeof(tail));
  drive.function.SetBusMaster(false);
  drive.function.SetBusMaster(true);
  drive.Service();
  EXPECT_TRUE(Quiet(1));
  EXPECT_EQ(drive.Read(kCsts), kReady | kFatal);
}

TEST_F(Pcie, AResetRecoversFromRandomCommandsAndRegisterWrites) {
  std::mt19937 random(8);
  const uint64_t scratch = ram.Allocate(9 * 4096);
  for (int round = 0; round < 300; ++round) {
    for (int step = 0; step < 100; ++step) {
      const uint32_t choice = random() % 100;
      if (choice < 85) {
        host.Submit(choice % 2, RandomCommand(random, scratch));
        host.Poll(choice % 2);
      } else if (choice < 90) {
        if (!backend.engine_jobs.empty()) backend.FinishEngine(choice % 2 == 0 ? 0 : 0x007);
        Settle();
      } else {
        const uint64_t offset = random() % 4 * 0x1000 + random() % 16 * 4;
        drive.Write(offset, offset == kCc && choice % 2 == 0 ? kEnable | 1 << 14 : Interesting(random));
      }
    }
    Restart();
    if (!backend.engine_jobs.empty()) backend.FinishEngine(0x007);
    ASSERT_EQ(AdminStatus(Admin(0x80, 0, 0, 0, 1)), 0) << "a random command may have been a Format";
    const Bytes data = RandomBytes(4096, round);
    host.WriteBlocks(9, data);
    ASSERT_TRUE(host.ReadBlocks(9, 1) == data) << round;
    ASSERT_TRUE(drive.function.Idle());
  }
}

TEST(RateLimit, LetsABurstThroughAndThenCountsWhatItRefused) {
  logging::RateLimit limit;
  const std::chrono::steady_clock::time_point start(std::chrono::hours(1));
  for (int i = 0; i < 10; ++i) EXPECT_EQ(limit.Admit(start), 0U);
  for (int i = 0; i < 3; ++i) EXPECT_FALSE(limit.Admit(start + std::chrono::seconds(4)));
  EXPECT_EQ(limit.Admit(start + std::chrono::seconds(5)), 3U);
  EXPECT_EQ(limit.Admit(start + std::chrono::seconds(5)), 0U);
}

}  // namespace
}  // namespace torusdrive::test
