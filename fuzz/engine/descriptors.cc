// The target `descriptors`: any superblock, descriptors, extent lists and commands, in both layouts. An input
// is a byte of options and then steps.
#include <utility>

#include "fuzz/engine/drive.h"

namespace torusdrive::fuzz {
namespace {

using wire::Opcode;
using wire::Status;
using Type = wire::RegisterType;

enum Option : uint8_t { kMetadataFormat = 1, kLoaded = 2, kCrowded = 12 };
enum Step : uint8_t {
  kSuperblock,
  kDescribe,
  kIntercepted,
  kList,
  kVendor,
  kGarble,
  kFailSsd,
  kPrices,
  kSteps
};

// Checksums are repaired unless the byte before the structure is this.
constexpr uint8_t kLeaveChecksum = 0xFF, kRepair = 0;
constexpr uint32_t kSamples = 24;

using Head = std::array<uint64_t, 8>;  // The start of an extent's data.

// Program 0 adds samples 0 and 1, and program 1 bootstraps sample 0.
Image MakeImage() {
  Image image;
  image.Add(Whole(Type::kProgram, 0, 40), BytesOf<uint64_t>({24 << 16 | 5, 0, 1, 16 << 16, 0}));
  image.Add(Whole(Type::kProgram, 1, 40), BytesOf<uint64_t>({24 << 16 | 4, 0, 0, 16 << 16, 0}));
  for (uint32_t id = 0; id < kSamples; ++id) image.AddSample(id);
  return image;
}

template <typename T>
Bytes TakeStructure(Input& input) {
  const bool repair = input.Take() != kLeaveChecksum;
  const T structure = input.Take<T>();
  return Script().Put(repair ? Sealed(structure) : structure).bytes;
}

class Host {
 public:
  Host(uint8_t options, const Image& image)
      : has_metadata_((options & kMetadataFormat) != 0), drive_(has_metadata_, image.blocks) {
    const ptrdiff_t left_out = (options & kCrowded) == kCrowded ? 0 : kSamples - 2;
    if ((options & kLoaded) != 0) {
      Send(ListOrder(Opcode::kLoad, {image.extents.begin(), image.extents.end() - left_out}));
    }
  }

  void Perform(Input& input) {
    switch (input.Take() % kSteps) {
      case kSuperblock: {
        const Bytes superblock = TakeStructure<wire::Superblock>(input);
        descriptor_start_ = superblock[offsetof(wire::Superblock, descriptor_start)];
        return drive_.ssd().Write(0, superblock.data(), superblock.size());
      }
      case kDescribe:
        return Describe(input);
      case kIntercepted:
        return Send(Intercepted(input));
      case kList: {
        const auto [program, key_id, inputs, entries] = input.Take<std::array<uint8_t, 4>>();
        Extents extents(entries % 8);
        for (wire::Extent& extent : extents) extent = input.Take<wire::Extent>();
        Order order = inputs == entries ? ListOrder(Opcode::kLoad, extents)
                                        : ListOrder(Opcode::kExecute, extents, inputs);
        order.program = program;
        order.key_id = key_id;
        return Send(order);
      }
      case kVendor: {
        const auto [opcode, program, key_id, dwords, type, id, scope] = input.Take<std::array<uint8_t, 7>>();
        return Send({Opcode{opcode}, program, key_id, {dwords, 0, type, id, scope}, Bytes(4 * dwords, 0xAA)});
      }
      case kPrices: {
        const auto [circuit, a, b, c, d] = input.Take<std::array<uint32_t, 5>>();
        return Send({Opcode::kPrices, 0, 0, {256, circuit, a, b, c, d}, Bytes(1024, 0xAA)});
      }
      case kGarble:
        garble_ = input.Take<decltype(garble_)>();
        return;
      default:
        good_accesses_ = input.Take() % 16;
    }
  }

  Status last = Status::kInternalError;

 private:
  // Stores a descriptor for both layouts, and keeps it for the metadata of later Writes.
  void Describe(Input& input) {
    const uint8_t lba = input.Take();
    descriptor_ = TakeStructure<wire::Descriptor>(input);
    Blocks& ssd = drive_.ssd();
    ssd.Write(lba, ssd.Read(lba, kBlock).data(), kBlock, descriptor_.data());
    if (lba + descriptor_start_ < Model::kBlocks)
      ssd.Write(lba + descriptor_start_, descriptor_.data(), kMetadata);
  }

  Order Intercepted(Input& input) const {
    const auto [reads, program, key_id, lba, blocks] = input.Take<std::array<uint8_t, 5>>();
    const Opcode opcode = reads % 2 != 0 ? Opcode::kRead : Opcode::kWrite;
    Order order{opcode, program, key_id, {lba, 0, blocks % 16U, wire::kInterceptFlag}};
    if (opcode == Opcode::kWrite) order.data = Script().Put(input.Take<Head>()).bytes;
    order.data.resize((order.cdw[2] + 1) * kBlock, lba);
    if (has_metadata_) order.metadata = descriptor_;
    return order;
  }

  void Send(Order order) {
    for (size_t i = 0; i < garble_.size(); ++i) order.cdw[i] ^= std::exchange(garble_[i], 0);
    // As the controller does.
    if (has_metadata_ && (order.opcode == Opcode::kRead || order.opcode == Opcode::kWrite)) {
      order.metadata.resize(std::max<size_t>(order.data.size() / kBlock, 1) * kMetadata, 0x3E);
    }
    last = drive_.Send(order, std::exchange(good_accesses_, CheckedDrive::kNever));
  }

  bool has_metadata_;
  CheckedDrive drive_;
  uint64_t descriptor_start_ = Model::kBlocks / 2;
  Bytes descriptor_;
  // For the next command only.
  std::array<uint32_t, 6> garble_{};
  int good_accesses_ = CheckedDrive::kNever;
};

template <typename... Numbers>
std::array<uint8_t, sizeof...(Numbers)> Small(Numbers... numbers) {
  return {static_cast<uint8_t>(numbers)...};
}

// Describes an extent at a block, and writes it.
Script& Store(Script& script, uint8_t lba, const wire::Descriptor& descriptor, const Head& data = {1, 2}) {
  return script.Put(kDescribe, lba, kRepair, descriptor)
      .Put(kIntercepted, Small(0, 0, 0, lba, (descriptor.extent_size - 1) / kBlock), data);
}

void AddSeeds(std::vector<Script>& seeds, const Script& start) {
  const auto next = [&]() -> Script& { return seeds.emplace_back(start); };
  const wire::Descriptor sample = Whole(Type::kComputeOnRead, 1, 12);
  Store(next(), 50, sample).Put(kIntercepted, Small(1, 1, 0, 50, 0));
  Store(next(), 50, Whole(Type::kComputeOnWrite, 0, 12)).Put(kVendor, Small(0x8A, 0, 0, 32, 3, 0, 0));
  Store(next(), 50, Whole(Type::kProgram, 2, 16), {16 << 16, 1}).Put(kVendor, Small(0x86, 2, 0, 3, 0, 0, 0));
  Store(next(), 50, sample)
      .Put(kList, Small(0, 0, 1, 3), wire::Extent{50, 1, 0}, wire::Extent{60, 2, 0}, wire::Extent{55, 1, 0});
  // With tfhe-rs's gadgets at N = 512, and then with circuit bootstrapping.
  for (const uint32_t circuit : {0U, 0x020F0207U}) {
    next().Put(kPrices, circuit, Small(1, 64, 1, 1, 1, 1, 1, 9), uint32_t{918}, Small(23, 1, 4, 4));
  }
  Store(next(), 50, sample)
      .Put(kGarble, std::array<uint32_t, 6>{0, 0, 0, 0, wire::kModeScan})
      .Put(kList, Small(0, 0, 1, 2), wire::Extent{50, 1, 0}, wire::Extent{60, 1, 0});

  // Each kind of checked command, first with a wrong checksum. Program 2 returns a column's first sample.
  Bytes block = Script().Put(Head{1, 2}).bytes;
  block.resize(kBlock, 50);
  Script& checked = Store(next(), 50, sample);
  Store(checked, 52, Whole(Type::kProgram, 2, 40), {24 << 16 | 12, 0, 0, 16 << 16, 0});
  for (const uint32_t sum : {Crc32(block) ^ 1, Crc32(block)}) {
    const auto check = [&](uint32_t cdw14) -> Script& {
      return checked.Put(kGarble, std::array<uint32_t, 6>{0, 0, 0, wire::kCheckFlag, cdw14});
    };
    const wire::Extent input{50, 1, sum}, output{60, 1, 0};
    check(sum).Put(kIntercepted, Small(1, 0, 0, 50, 0));
    check(0).Put(kList, Small(0, 0, 1, 1), input);
    check(wire::kModeOnce).Put(kList, Small(0, 0, 1, 2), input, output);
    check(wire::kModeScan).Put(kList, Small(2, 0, 1, 2), input, output);
  }

  // A key in two extents, out of order, with a command between them that the SSD fails.
  wire::Descriptor part = Whole(Type::kKey, wire::kKskId, 6144);
  part.offset = kBlock;
  part.extent_size = 2048;
  Script& script = Store(next(), 50, part).Put(kFailSsd, Small(3));
  script.Put(kList, Small(0, 0, 2, 2), wire::Extent{50, 1, 0}, wire::Extent{50, 1, 0});
  part.offset = 0;
  part.extent_size = kBlock;
  Store(script, 51, part).Put(kVendor, Small(0x86, 1, 0, 3, 0, 0, 0));

  next().Put(kGarble, std::array<uint32_t, 6>{}, kVendor, Small(0x80, 0, 0, 0, 3, 1, 0));
}

}  // namespace

bool Run(Input input) {
  static const Image kImage = MakeImage();
  Host host(input.Take(), kImage);
  while (!input.Empty()) host.Perform(input);
  return host.last == Status::kSuccess;
}

std::vector<Script> Seeds() {
  std::vector<Script> seeds;
  for (const uint8_t layout : {wire::kLayoutSecondHalf, wire::kLayoutMetadata}) {
    const wire::Superblock superblock{
        {'T', 'O', 'R', 'U', 'S', 'D', 'R', 'V'}, 1, layout, 0, 4096, 1, 100, Model::kBlocks, {}, 0};
    AddSeeds(seeds, Script().Put(Small(layout | kLoaded | kCrowded)));
    AddSeeds(seeds, Script().Put(Small(layout | kLoaded), kSuperblock, kRepair, superblock));
  }
  return seeds;
}

}  // namespace torusdrive::fuzz
