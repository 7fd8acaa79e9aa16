// Scatter gather lists. Layouts and codes are those of NVMe 1.4.
#include <random>

#include "qemu-dev/tests/fake_drive.h"

namespace torusdrive::test {
namespace {

struct Descriptor {
  uint64_t address;
  uint64_t length_and_type;
};

Descriptor Describe(uint64_t type, uint64_t address, uint64_t bytes) { return {address, type << 56 | bytes}; }
Descriptor Block(uint64_t address, uint64_t bytes) { return Describe(0x00, address, bytes); }

class Sgls : public FakeDrive {
 protected:
  Descriptor Segment(uint64_t type, const std::vector<Descriptor>& list) {
    const auto* const first = reinterpret_cast<const uint8_t*>(list.data());
    return Describe(type, ram.Put({first, first + list.size() * 16}), list.size() * 16);
  }

  static Command Transfer(uint8_t opcode, uint32_t blocks, Descriptor first) {
    Command command = BlockIo(opcode, 3, blocks, first.address);
    command.prp2 = first.length_and_type;
    command.flags = 0x40;
    return command;
  }
};

TEST_F(Sgls, DataFollowsAnyChainOfUnalignedPieces) {
  std::mt19937 random(1);
  for (uint32_t round = 0; round < 40; ++round) {
    const uint32_t blocks = 1 + random() % 4;
    const Bytes data = RandomBytes(blocks * 4096, round);
    // The list is built from its end, so that each segment can point to the next.
    std::vector<Descriptor> pieces, segment;
    uint64_t type = 0x30;
    for (size_t end = data.size(); end != 0;) {
      const size_t bytes = std::min<size_t>(end, random() % 4 == 0 ? 0 : random() % 3000);
      end -= bytes;
      pieces.insert(pieces.begin(), Block(ram.Allocate(4096) + random() % 1000, bytes));
      std::copy_n(data.data() + end, bytes, ram.At(pieces[0].address));
      segment.insert(segment.begin(), pieces[0]);
      if (end == 0 || random() % 3 == 0) segment = {Segment(std::exchange(type, 0x20), segment)};
    }
    ASSERT_EQ(IoStatus(Transfer(0x01, blocks, segment[0])), 0);
    ASSERT_TRUE(std::equal(data.begin(), data.end(), &backend.disk[3 * 4096])) << round;

    for (const Descriptor& piece : pieces)
      std::memset(ram.At(piece.address), 0xEE, piece.length_and_type + 1);
    ASSERT_EQ(IoStatus(Transfer(0x02, blocks, segment[0])), 0);
    Bytes read;
    for (const auto& [address, bytes] : pieces) {
      read.insert(read.end(), ram.At(address), ram.At(address + bytes));
      ASSERT_EQ(ram.As<uint8_t>(address + bytes), 0xEE);
    }
    ASSERT_TRUE(read == data) << round;
  }
}

TEST_F(Sgls, RoomBeyondTheDataIsLeftAlone) {
  const uint64_t buffer = ram.Put(Bytes(8192, 0xEE));
  ASSERT_EQ(IoStatus(Transfer(0x02, 1, Block(buffer, 8192))), 0);
  EXPECT_EQ(ram.Get(buffer + 4095, 2), (Bytes{0, 0xEE}));
}

TEST_F(Sgls, BadListsGetTheirStatusAndReachNothing) {
  const Descriptor half = Block(page, 2048), loop = Describe(0x20, ram.Allocate(16), 16);
  std::memcpy(ram.At(loop.address), &loop, 16);
  const std::vector<std::pair<Descriptor, uint16_t>> cases{
      {half, 0x00F},
      {Segment(0x30, {half}), 0x00F},
      {Describe(0x10, 0, 4096), 0x011},
      {Describe(0x01, page, 4096), 0x011},
      {Describe(0x20, page, 0), 0x00D},
      {Describe(0x30, page, 24), 0x00D},
      {Segment(0x30, {half, Segment(0x30, {half})}), 0x00D},
      {Segment(0x20, {Segment(0x30, {half}), half}), 0x00E},
      {loop, 0x00E},
      {Describe(0x20, kUnmapped, 16), 0x004},
      {Block(kUnmapped, 4096), 0x004},
      {Block(UINT64_MAX - 8, 4096), 0x004},
  };
  for (const uint8_t opcode : {0x01, 0x02}) {
    for (size_t i = 0; i < cases.size(); ++i) {
      EXPECT_EQ(IoStatus(Transfer(opcode, 1, cases[i].first)), Final(cases[i].second)) << i;
    }
  }
  EXPECT_TRUE(backend.seen.empty());
}

TEST_F(Sgls, MetadataMayHaveAListOfItsOwn) {
  ASSERT_EQ(AdminStatus(Admin(0x80, 1, 0, 0, 1)), 0);
  const Bytes metadata = RandomBytes(128, 2);
  const uint64_t tail = ram.Put({metadata.begin() + 27, metadata.end()});
  Command write = Transfer(0x01, 1, Block(page, 4096));
  write.flags = 0x80;
  write.metadata = Segment(0, {Segment(0x30, {Block(ram.Put(metadata), 27), Block(tail, 101)})}).address;
  ASSERT_EQ(IoStatus(write), 0);
  EXPECT_TRUE(std::equal(metadata.begin(), metadata.end(), &backend.metadata[3 * 128]));
  write.metadata = Segment(0, {Block(tail, 127)}).address;
  EXPECT_EQ(IoStatus(write), Final(0x010));
}

TEST_F(Sgls, AdminCommandsTakeNone) {
  Command identify = Admin(0x06, 1, 0, page);
  identify.prp2 = 4096;
  identify.flags = 0x40;
  EXPECT_EQ(AdminStatus(identify), Final(0x002));
}

}  // namespace
}  // namespace torusdrive::test
