// The Verilated card as an NVMe drive: its registers in RTL, and the controller's firmware on its second
// core.
#include <random>

#include "qemu-dev/tests/fake_drive.h"
#include "qemu-dev/tests/local_card.h"
#include "qemu-dev/tests/process.h"
#include "qemu-dev/tests/registers.h"
#include "qemu-dev/tests/vfio_client.h"

namespace torusdrive::test {
namespace {

constexpr uint8_t kFlush = 0x00, kWrite = 0x01, kRead = 0x02, kWriteZeroes = 0x08, kDatasets = 0x09;
constexpr uint8_t kIdentify = 0x06, kEventRequest = 0x0C, kFormat = 0x80;
// Far more than any test lets it finish, and few enough to store quickly.
constexpr int kBootstraps = 100;

// Starts enabled, with I/O queue pair 1.
class Card : public testing::Test {
 protected:
  explicit Card(uint64_t blocks = 0) : card(ram, blocks) { Restart(); }

  void Restart() {
    ASSERT_EQ(host.Enable(), kReady);
    host.CreateQueues(1);
  }

  bool Quiet(uint16_t queue) {
    card.Settle();
    return !host.Poll(queue);
  }

  uint32_t SettledStatus() {
    card.Settle();
    return card.Read(kCsts);
  }

  uint16_t AdminStatus(const Command& command) { return host.Run(0, command).status; }
  uint16_t IoStatus(const Command& command) { return host.Run(1, command).status; }
  // NSZE, NCAP and NUSE.
  std::array<uint64_t, 3> Sizes() {
    EXPECT_EQ(AdminStatus(Admin(kIdentify, 0, 0, page, 1)), 0);
    return ram.As<std::array<uint64_t, 3>>(page);
  }

  Command Deallocation(uint64_t lba, uint32_t blocks) {
    const std::array<uint64_t, 2> range{uint64_t{blocks} << 32, lba};
    std::memcpy(ram.At(page), range.data(), sizeof(range));
    return Admin(kDatasets, 0, 4, page, 1);
  }

  Ram ram;
  LocalCard card;
  Driver host{card, ram};
  const uint64_t page = ram.Allocate(4096);
};

TEST_F(Card, ItsIdentityGivesItsOwnLimitsAndSaysThatItIsVolatile) {
  ASSERT_EQ(AdminStatus(Admin(kIdentify, 1, 0, page)), 0);
  EXPECT_EQ(std::string(ram.At(page + 24), ram.At(page + 51)), "torusdrive card (volatile) ");
  EXPECT_EQ(ram.As<uint8_t>(page + 536) & 3, 2) << "SGLs must be whole dwords";
  EXPECT_NE(host.LogPage<wire::Capabilities>(0xD0).flags & wire::kFlagVolatile, 0U);
  ASSERT_EQ(host.Enable(), kReady);
  EXPECT_EQ(host.Run(0, Admin(0x09, 0x07, 0x00FF00FF)).result, 0x00060006U);
  EXPECT_EQ(AdminStatus(Admin(0x05, 0x70008, 1, page)), Final(0x101));
  EXPECT_EQ(AdminStatus(Admin(0x05, 0x70002, 8 << 16 | 3, page)), Final(0x108));
  EXPECT_EQ(card.Read(0xF00) | card.Read(0xF04), 0U) << "no fault";
}

TEST_F(Card, UnwrittenBlocksReadAsZerosAndTheCountOfUsedBlocksIsTrue) {
  const uint64_t blocks = Sizes()[0];
  // Around the start, the end, and a multiple of 4096.
  for (const uint64_t first : {uint64_t{0}, uint64_t{8192 - 24}, blocks - 48}) {
    std::mt19937 random(first);
    Bytes expected(48 * 4096);
    std::set<uint32_t> used;
    for (int round = 0; round < 12; ++round) {
      const uint32_t count = 1 + random() % (round % 3 == 0 ? 36 : 6), lba = random() % (49 - count);
      const bool writes = round % 2 == 0;
      const Bytes data = writes ? RandomBytes(count * 4096, round) : Bytes(count * 4096);
      if (writes) {
        host.WriteBlocks(first + lba, data);
      } else {
        ASSERT_EQ(IoStatus(round % 4 == 1 ? BlockIo(kWriteZeroes, first + lba, count)
                                          : Deallocation(first + lba, count)),
                  0);
      }
      std::copy(data.begin(), data.end(), &expected[lba * 4096]);
      for (uint32_t block = lba; block < lba + count; ++block)
        writes ? (void)used.insert(block) : (void)used.erase(block);
    }
    EXPECT_TRUE(host.ReadBlocks(first, 48) == expected) << first;
    EXPECT_EQ(Sizes()[2], used.size()) << first;

    const uint64_t start = card.cycles;
    ASSERT_EQ(IoStatus(Deallocation(0, blocks)), 0);
    EXPECT_LT(card.cycles - start, 60'000U);
    EXPECT_EQ(Sizes()[2], 0U);
    host.WriteBlocks(first + 47, Bytes(4096));
    EXPECT_TRUE(host.ReadBlocks(first, 48) == Bytes(48 * 4096)) << "no old block comes back";
    ASSERT_EQ(AdminStatus(Admin(kFormat, 0, 0, 0, 1)), 0);
  }
}

TEST_F(Card, TheLargestTransfersFitThoughItsProcessorHasNoRoomForThem) {
  const Bytes data = RandomBytes(kMaxTransferBytes, 1);
  host.WriteBlocks(3, data);
  const uint64_t buffer = ram.Allocate(kMaxTransferBytes + 4096) + 20;
  ASSERT_EQ(IoStatus(host.WithData(BlockIo(kRead, 3, 1024), buffer, kMaxTransferBytes)), 0);
  EXPECT_TRUE(ram.Get(buffer, kMaxTransferBytes) == data);

  ASSERT_EQ(AdminStatus(host.WithData(GetLog(0x03, kMaxTransferBytes), buffer, kMaxTransferBytes)), 0);
  EXPECT_EQ(ram.As<uint8_t>(buffer), 1);
  EXPECT_TRUE(ram.Get(buffer + 16, kMaxTransferBytes - 16) == Bytes(kMaxTransferBytes - 16));
}

TEST_F(Card, AReadOfOneBlockTakesFewCyclesAndCountsThoseOfItsTransfer) {
  host.WriteBlocks(0, RandomBytes(4096, 1));
  host.ReadBlocks(0, 1);  // The first one also grows the heap.
  const auto before = host.LogPage<wire::Counters>(0xD1);
  card.Settle();
  const uint64_t start = card.cycles;
  ASSERT_EQ(IoStatus(BlockIo(kRead, 0, 1, page)), 0);
  const uint64_t cycles = card.cycles - start;
  RecordProperty("cycles", static_cast<int>(cycles));
  EXPECT_LT(cycles, 10'000U);
  const auto after = host.LogPage<wire::Counters>(0xD1);
  EXPECT_GT(after.cycles - before.cycles, 4096U / 32);
  EXPECT_LT(after.cycles - before.cycles, cycles);
  EXPECT_EQ(after.transfer_cycles - before.transfer_cycles, after.cycles - before.cycles);
}

TEST_F(Card, MetadataTravelsWithItsBlocks) {
  ASSERT_EQ(AdminStatus(Admin(kFormat, 1, 0, 0, 1)), 0);
  const Bytes data = RandomBytes(4096, 1), metadata = RandomBytes(128, 2);
  // With Force Unit Access, a command goes through the controller's buffer.
  for (const uint32_t flags : {0U, kFua}) {
    const uint64_t lba = flags == 0 ? 6 : 60, buffer = ram.Put(Bytes(8192, 0xEE));
    Command write = BlockIo(kWrite, lba, 1, ram.Put(data));
    write.metadata = ram.Put(metadata);
    write.cdw12 |= flags;
    ASSERT_EQ(IoStatus(write), 0);
    Command read = host.WithData(BlockIo(kRead, lba - 1, 2), buffer, 8192);
    read.metadata = ram.Put(Bytes(260, 0xEE));
    read.cdw12 |= flags;
    ASSERT_EQ(IoStatus(read), 0);
    EXPECT_TRUE(ram.Get(buffer, 4096) == Bytes(4096) && ram.Get(buffer + 4096, 4096) == data);
    EXPECT_EQ(ram.Get(read.metadata, 128), Bytes(128));
    EXPECT_EQ(ram.Get(read.metadata + 128, 128), metadata);
    EXPECT_EQ(ram.As<uint8_t>(read.metadata + 256), 0xEE);
  }
}

TEST_F(Card, BadPointersGetTheirStatusAndChangeNoBlock) {
  const Bytes data = RandomBytes(3 * 4096, 1);
  host.WriteBlocks(0, data);
  const auto list = [&](std::array<uint64_t, 2> entries) {
    const uint64_t address = ram.Allocate(4096);
    std::memcpy(ram.At(address), entries.data(), sizeof(entries));
    return address;
  };
  constexpr uint64_t kSgl = 0x40, kSegment = uint64_t{0x30} << 56;
  // Flags, blocks, both halves of the data pointer, and the status.
  const std::vector<std::array<uint64_t, 5>> cases{
      {0, 1, page + 2, page, 0x013},
      {0, 1, kUnmapped, 0, 0x004},
      {0, 2, ~uint64_t{4095}, 0, 0x004},
      {0, 2, Ram::kBase + Ram::kBytes - 4096, Ram::kBase + Ram::kBytes, 0x004},
      {0, 3, page, kUnmapped, 0x004},
      {0, 3, page, list({page, page + 8}), 0x013},
      {0, 3, page, list({page, kUnmapped}), 0x004},
      {kSgl, 1, page + 1, 4096, 0x01E},
      {kSgl, 1, list({page, 4094}), kSegment | 16, 0x01E},
      {kSgl, 1, list({page, 2048}), kSegment | 16, 0x00F},
      {kSgl, 1, page + 2, kSegment | 16, 0x004},
  };
  for (const uint8_t opcode : {kWrite, kRead}) {
    for (size_t i = 0; i < cases.size(); ++i) {
      Command command = BlockIo(opcode, 0, cases[i][1], cases[i][2]);
      command.flags = cases[i][0];
      command.prp2 = cases[i][3];
      EXPECT_EQ(IoStatus(command), Final(cases[i][4])) << i;
    }
  }
  EXPECT_EQ(IoStatus(Io(0x81, 4, kUnmapped)), Final(0x004));
  EXPECT_EQ(AdminStatus(Admin(kIdentify, 1, 0, kUnmapped)), Final(0x004));
  EXPECT_TRUE(host.ReadBlocks(0, 3) == data);
}

TEST_F(Card, ARingThatIsUnmappedIsFatalUntilAReset) {
  ASSERT_EQ(AdminStatus(Admin(0x01, 0x70002, 0x10001, kUnmapped)), 0);
  card.Write(kDoorbells + 16, 1);
  EXPECT_EQ(SettledStatus(), kReady | kFatal);
  Restart();
  ASSERT_EQ(AdminStatus(Admin(0x05, 0x70002, 1, kUnmapped)), 0);
  ASSERT_EQ(AdminStatus(Admin(0x01, 0x70002, 0x20001, page)), 0);
  card.Write(kDoorbells + 16, 1);
  EXPECT_EQ(SettledStatus(), kReady | kFatal);
  Restart();
  EXPECT_EQ(IoStatus(Io(kFlush)), 0);
}

TEST_F(Card, ABadDoorbellRaisesAnEventAndChangesNothing) {
  // An offset, its value, and the event.
  const std::vector<std::array<uint32_t, 3>> cases{{16, 0, 0x010000},      {64, 0, 0x010000},
                                                   {0xFFC, 0, 0x010000},   {8, 128, 0x010100},
                                                   {8, 0x10001, 0x010100}, {12, 1, 0x010100}};
  for (const auto& [offset, value, event] : cases) {
    host.Submit(0, Admin(kEventRequest));
    card.Write(kDoorbells + offset, value);
    EXPECT_EQ(host.Wait(0).result, event) << offset;
    EXPECT_NE(host.LogPage<uint64_t>(0x01), 0U);
  }
  EXPECT_TRUE(Quiet(1));
  EXPECT_EQ(IoStatus(Io(kFlush)), 0);
}

TEST_F(Card, AQueueMayBeRungAndDeletedAtAnyMoment) {
  host.Submit(0, Admin(kEventRequest));
  // The firmware has seen the first admin doorbell, but may not have read its value, when the other two come.
  for (uint64_t delay = 0; delay < 600; delay += 40) {
    host.CreateQueues(2, 4, 4);
    card.Settle();
    host.Submit(0, Admin(0x0A, 0x01));
    card.model->Run(delay);
    host.Submit(2, Io(kFlush));
    const uint16_t deletion = host.Submit(0, Admin(0x00, 2));
    EXPECT_EQ(host.Wait(0).id, deletion - 2) << delay;
    ASSERT_EQ(host.Wait(0).id, deletion) << delay;
    ASSERT_TRUE(Quiet(0)) << "no doorbell was bad, at " << delay;
    ASSERT_EQ(AdminStatus(Admin(0x04, 2)), 0);
  }
}

TEST_F(Card, AFullCompletionQueueLosesNothing) {
  host.CreateQueues(2, 16, 2);
  std::vector<uint16_t> ids(12);
  for (uint16_t& id : ids) id = host.Submit(2, BlockIo(kRead, 0, 1, page));
  card.Settle();
  for (const uint16_t id : ids) EXPECT_EQ(host.Wait(2).id, id);
}

TEST_F(Card, EachQueueHasAVectorWhichWaitsWhileItIsMasked) {
  for (uint16_t queue = 0; queue < 8; ++queue) {
    if (queue > 1) host.CreateQueues(queue, 4, 4);
    card.Settle();
    card.interrupts.clear();
    const uint64_t entry = LocalCard::kMsixTable + 16 * queue;
    const std::array<uint32_t, 4> fields{0xFEE00003U + 16 * queue, ~uint32_t{queue}, 0xABCD0007U - queue, 1};
    for (size_t i = 0; i < fields.size(); ++i) card.Write(entry + 4 * i, fields[i]);
    for (size_t i = 0; i < fields.size(); ++i)
      EXPECT_EQ(card.Read(entry + 4 * i), i == 0 ? fields[i] - 3 : fields[i]);

    host.Run(queue, Io(0x7F));
    card.Settle();
    EXPECT_TRUE(card.interrupts.empty());
    EXPECT_EQ(card.Read(LocalCard::kMsixPending), 1U << queue);
    card.Write(entry + 12, 0);
    card.Settle();
    EXPECT_EQ(card.interrupts, std::set<uint16_t>{static_cast<uint16_t>(7 - queue)});
    EXPECT_EQ(card.Read(LocalCard::kMsixPending), 0U);
  }
}

TEST_F(Card, AResetCountsEvenIfTheFirmwareSeesOnlyTheEnableAfterIt) {
  card.Write(kCc, 0);
  card.Write(kCc, kEnable);
  EXPECT_EQ(SettledStatus(), kReady);
  host.Submit(1, Io(kFlush));
  EXPECT_TRUE(Quiet(1)) << "the queue has gone";
}

TEST_F(Card, AFunctionResetClearsTheRegistersAndMasksTheVectorsButKeepsTheBlocks) {
  const Bytes data = RandomBytes(4096, 1);
  host.WriteBlocks(9, data);
  card.Write(LocalCard::kMsixTable + 16 + 12, 1);
  ASSERT_EQ(IoStatus(Io(kFlush)), 0);
  card.Settle();
  ASSERT_EQ(card.Read(LocalCard::kMsixPending), 2U);
  card.model->ResetFunction();
  for (const uint64_t offset : {kCc, kCsts, kAqa, kAsq, kAsq + 4, kAcq, kAcq + 4, LocalCard::kMsixPending})
    EXPECT_EQ(card.Read(offset), 0U) << offset;
  EXPECT_EQ(card.Read(LocalCard::kMsixTable + 12), 1U);
  Restart();
  EXPECT_TRUE(host.ReadBlocks(9, 1) == data);
}

TEST_F(Card, NothingIsFetchedWhileBusMasteringIsOff) {
  card.Settle();
  card.model->SetBusMaster(false);
  card.Settle();
  host.Submit(1, Io(kFlush));
  EXPECT_TRUE(Quiet(1));
  card.model->SetBusMaster(true);
  card.Settle();
  EXPECT_EQ(host.Wait(1).status, 0);
}

// The emulator's function, which the other tests check against the specification, is the oracle.
class CardAndEmulator : public Card {
 protected:
  CardAndEmulator() : Card(FakeBackend::kBlocks) {
    logging::Start("off");
    twin.Enable();
    twin.CreateQueues(1);
  }

  Ram twin_ram;
  Mailbox mailbox;
  FakeBackend backend;
  LocalDrive emulator{backend, mailbox, twin_ram, 0};
  Driver twin{emulator, twin_ram};
  const uint64_t twin_page = twin_ram.Allocate(4096);  // So that both have the same addresses.
};

TEST_F(CardAndEmulator, TheRegistersAgreeAfterEveryWrite) {
  std::vector<std::pair<uint64_t, uint32_t>> writes{{kCc, kEnable | 1 << 14}, {kCc, 0}};
  for (uint64_t offset = 0; offset < 0x40; offset += 4) {
    if (offset != kCc) writes.insert(writes.end(), {{offset, UINT32_MAX}, {offset, 0x100 * offset + 0x5005}});
  }
  // Two bad configurations, a shutdown while disabled, and a good configuration.
  writes.insert(writes.end(), {{kCc, UINT32_MAX},
                               {kCc, 0},
                               {kAqa, 0},
                               {kCc, kEnable},
                               {kCc, 0},
                               {kCc, 1 << 14},
                               {kAqa, 0x10001},
                               {kAsq, 0},
                               {kAsq + 4, 1},
                               {kAcq, 0x1000},
                               {kAcq + 4, 1},
                               {kCc, kEnable}});
  for (const auto& [written, value] : writes) {
    card.Write(written, value);
    card.Settle();
    emulator.Write(written, value);
    while (emulator.Yield()) {
    }
    for (uint64_t offset = 0; offset < 0x40; offset += 4)
      ASSERT_EQ(card.Read(offset), emulator.Read(offset))
          << offset << " after " << value << " at " << written;
  }
  EXPECT_EQ(card.Read(kCsts), kReady);
}

TEST_F(CardAndEmulator, RandomCommandsGiveTheSameStatusesAndBytes) {
  constexpr size_t kScratchBytes = 6 * 4096;
  std::mt19937 random(3);
  const uint64_t scratch = ram.Put(RandomBytes(kScratchBytes, 1));
  ASSERT_EQ(twin_ram.Put(RandomBytes(kScratchBytes, 1)), scratch);
  const auto pick = [&](const std::vector<uint32_t>& values) { return values[random() % values.size()]; };
  size_t successes = 0;
  for (int round = 0; round < 150; ++round) {
    const uint16_t queue = round % 3 == 0 ? 0 : 1;
    const auto address = [&] { return scratch + random() % 4 * 4096 + pick({0, 0, 0, 0, 0, 0, 2, 12}); };
    Command command = BlockIo(pick({kFlush, kWrite, kWrite, kRead, kRead, kWriteZeroes, 0x05}),
                              pick({0, 1, 2, 3, 2047}), pick({1, 1, 1, 2, 2, 1025}), address());
    command.cdw12 |= pick({0, 0, kFua});
    if (queue == 0) {
      command =
          random() % 3 == 0
              ? GetLog(pick({0x01, 0x02, 0x05, 0x7F}), pick({4, 512, 4096}), pick({0, 0, 2, 64}), address())
              : Admin(pick({0x09, 0x0A}), pick({1, 2, 4, 5, 6, 8, 10, 12, 0x104}), pick({0, 1, 350}));
    }
    command.prp2 = address();
    if (random() % 12 == 0) command.nsid = pick({0, 2, UINT32_MAX});
    const Reply expected = twin.Run(queue, command), reply = host.Run(queue, command);
    ASSERT_EQ(reply.status, expected.status) << round;
    ASSERT_EQ(reply.result, expected.result) << round;
    ASSERT_TRUE(ram.Get(scratch, kScratchBytes) == twin_ram.Get(scratch, kScratchBytes)) << round;
    successes += reply.status == 0 ? 1 : 0;
  }
  EXPECT_GT(successes, 50U);
}

// Runs the program that triples sample 1, and gives its answer.
Bytes RunShortProgram(Driver& host, Ram& ram) {
  const uint64_t answer = ram.Put(Bytes(4096, 0xEE));
  EXPECT_EQ(host.Run(1, Io(0x86, 1024, answer)).status, 0);
  return ram.Get(answer, 4096);
}

class CardWithKeys : public Card {
 protected:
  CardWithKeys() : Card(kDriveBytes / 4096) {}

  const Bytes sample = RandomBytes(kSampleBytes, 4);
};

// One test, since the keys take longer to store than all of these steps.
TEST_F(CardWithKeys, WhateverStopsABootstrapLeavesAWorkingDrive) {
  StoreKeysAndPrograms(host, kBootstraps);
  Store(host, 700, 3, 1, sample);
  const auto expect_working = [&](const char* after) {
    card.Settle();
    EXPECT_LT(host.LogPage<wire::Counters>(0xD1).bootstraps, kBootstraps) << after;
    // A failed command changes no register, and a successful one triples the sample.
    EXPECT_TRUE(RunShortProgram(host, ram) == Tripled(sample)) << after;
    Store(host, 700, 3, 1, sample);
  };

  const uint16_t victim = StartEndlessProgram(host, ram);
  EXPECT_EQ(IoStatus(BlockIo(kRead, 0, 1, page)), 0) << "ordinary I/O passes the engine by";
  EXPECT_EQ(host.Run(0, Abort(1, victim)).result, 0U);
  EXPECT_EQ(host.Wait(1).status, 0x007);
  expect_working("an Abort");

  StartEndlessProgram(host, ram);
  Restart();
  expect_working("a controller reset");

  StartEndlessProgram(host, ram);
  card.model->ResetFunction();
  Restart();
  expect_working("a function level reset");

  StartEndlessProgram(host, ram);
  card.model->SetBusMaster(false);
  card.model->Run(2);
  card.model->SetBusMaster(true);
  EXPECT_EQ(SettledStatus(), kReady | kFatal);
  EXPECT_TRUE(Quiet(1));
  Restart();
  expect_working("two cycles without bus mastering");

  StartEndlessProgram(host, ram);
  ASSERT_EQ(AdminStatus(Admin(kFormat, 1 << 9, 0, 0, 1)), 0);
  EXPECT_EQ(host.Wait(1).status, 0x084);
  EXPECT_EQ(host.LogPage<wire::Counters>(0xD1).registers, 0U) << "a secure erase frees the registers";
  EXPECT_EQ(Sizes()[2], 0U);
}

// A bootstrap's last stages write to memory, and a write that is cut short would spoil the next one.
TEST_F(CardWithKeys, AnAbortNearABootstrapsEndLeavesTheNextOneRight) {
  StoreKeysAndPrograms(host, 1);
  Store(host, 700, 3, 1, sample);
  Command bootstrap = Io(0x86, 1024, page);
  bootstrap.cdw2 = 1;
  const uint64_t start = card.cycles;
  ASSERT_EQ(host.Run(1, bootstrap).status, 0);
  const Bytes expected = ram.Get(page, 4096);
  const uint64_t whole = card.cycles - start;
  const auto is_aborted_after = [&](uint64_t cycles) {
    Store(host, 700, 3, 1, sample);
    const uint16_t id = host.Submit(1, bootstrap);
    for (const uint64_t end = card.cycles + cycles; card.cycles < end && card.Yield();) {
    }
    host.Run(0, Abort(1, id));
    return host.Wait(1).status != 0;
  };

  constexpr uint64_t kStride = 500, kSpan = 12'000;
  uint64_t in_time = 0;
  for (uint64_t late = whole; late - in_time > kStride;) {
    const uint64_t middle = (in_time + late) / 2;
    (is_aborted_after(middle) ? in_time : late) = middle;
  }
  ASSERT_GT(in_time, kSpan);
  for (uint64_t cycles = in_time - kSpan; cycles < in_time; cycles += kStride) {
    is_aborted_after(cycles);
    Store(host, 700, 3, 1, sample);
    ASSERT_EQ(host.Run(1, bootstrap).status, 0) << cycles;
    ASSERT_TRUE(ram.Get(page, 4096) == expected) << cycles;
  }
}

TEST_F(CardWithKeys, TheFaultPageExplainsWhatTheEngineRefused) {
  const Reply refused = host.Run(1, Io(0x86, 1024, page));
  EXPECT_EQ(refused.status, Final(0x708));
  const auto fault = host.LogPage<wire::Fault>(0xD2);
  EXPECT_EQ(fault.count, 1U);
  EXPECT_NE(std::string(fault.message.data()).find("rogram"), std::string::npos) << fault.message.data();
  EXPECT_EQ(host.LogPage<wire::Counters>(0xD1).cycles, refused.result);
}

TEST(CardBehindTheSocket, AClientThatGoesInMidBootstrapLeavesAWorkingDrive) {
  const TemporaryFolder folder;
  const std::string socket = folder / "socket";
  const Process emulator({"--socket", socket, "--fidelity", "soc", "--size", "64M", "--exit-on-eof"});
  std::string line;
  do line = emulator.ReadLine();
  while (line.rfind("building", 0) == 0);
  ASSERT_EQ(line, "listening on " + socket + "\n") << emulator.Errors();

  const Bytes sample = RandomBytes(kSampleBytes, 4);
  for (const bool first : {true, false}) {
    Ram ram;
    VfioClient port(socket);
    port.Handshake();
    port.Map(ram, true);
    Driver host(port, ram);
    ASSERT_EQ(host.Enable(), kReady);
    host.CreateQueues(1);
    if (first) {
      StoreKeysAndPrograms(host, kBootstraps);
      Store(host, 700, 3, 1, sample);
      StartEndlessProgram(host, ram);
    } else {
      EXPECT_TRUE(RunShortProgram(host, ram) == Tripled(sample));
      EXPECT_LT(host.LogPage<wire::Counters>(0xD1).bootstraps, kBootstraps);
    }
  }
}

}  // namespace
}  // namespace torusdrive::test
