// Each way to fail has its status, and a sentence that names the cause.
#include <tuple>

#include "systemc/tests/host.h"

namespace torusdrive::engine::test {
namespace {

using wire::Opcode;

template <typename T>
struct Damage {
  void (*apply)(T&);
  Status status;
  const char* sentence;
};

const std::vector<Line> kReturn0{{Op::kReturn, {0}}};

TEST(Faults, ImpossibleDescriptorsAreRefused) {
  using D = wire::Descriptor;
  const Damage<D> cases[] = {
      {[](D& d) { d.magic[0] = 'X'; }, Status::kBadDescriptor, "no magic"},
      {[](D& d) { d.version = 0; }, Status::kBadDescriptor, "version 0"},
      {[](D& d) { d.version = 2; }, Status::kUnsupportedVersion, "version 2"},
      {[](D& d) { d.type = Type{5}; }, Status::kBadDescriptor, "type 5"},
      {[](D& d) { d.reserved0 = 1; }, Status::kBadDescriptor, "reserved"},
      {[](D& d) { d.reserved1 = 1; }, Status::kBadDescriptor, "reserved"},
      {[](D& d) { d.reserved2 = 1; }, Status::kBadDescriptor, "reserved"},
      {[](D& d) { d.total_size = 0; }, Status::kBadDescriptor, "total_size 0"},
      {[](D& d) { d.offset = 512; }, Status::kBadDescriptor, "offset 512"},
      {[](D& d) { d.offset = UINT64_MAX - 4095; }, Status::kBadDescriptor, "beyond total_size 4096"},
      {[](D& d) { d.extent_size = 0; }, Status::kBadDescriptor, "extent_size 0"},
      {[](D& d) { d.extent_size = 100; }, Status::kBadDescriptor, "extent_size 100"},
      {[](D& d) { d.total_size = d.extent_size = 8 << 20; }, Status::kBadDescriptor, "extent_size 8388608"},
      {[](D& d) { d.key_set.levels = 1; }, Status::kBadDescriptor, "has a key set"},
      {[](D& d) { d.total_size = UINT64_MAX; }, Status::kOutOfMemory, "18446744073709551615 bytes"},
      {[](D& d) { std::tie(d.type, d.total_size) = std::tuple(Type::kProgram, 2 << 20); },
       Status::kBadProgram, "2097152"},
  };
  Host host;
  for (const auto& [apply, status, sentence] : cases) {
    D descriptor = Describe(Type::kTestVector, 0, 0, 4096);
    apply(descriptor);
    EXPECT_TRUE(host.Failed(host.Load({host.Reserve(descriptor)}), status, sentence)) << sentence;
  }
  EXPECT_EQ(host.drive.LastFault(host.id).count, std::size(cases));
}

TEST(Faults, DamageToAnyByteOfADescriptorIsSeen) {
  Host host;
  const wire::Extent extent = host.Reserve(Describe(Type::kTestVector, 0, 0, 4096));
  for (size_t i = 0; i < sizeof(wire::Descriptor); ++i) {
    uint8_t& byte = host.drive.ssd[extent.lba + host.descriptor_start][i];
    byte ^= 0x10;
    EXPECT_TRUE(host.Failed(host.Read(extent), Status::kBadDescriptor, i < 4 ? "magic" : "checksum"));
    byte ^= 0x10;
  }
  EXPECT_TRUE(host.Succeeded(host.Read(extent)));
}

TEST(Faults, KeysThatTheBoardDoesNotListAreRefused) {
  using D = wire::Descriptor;
  constexpr Status kUnsupported = Status::kUnsupportedKeySet;
  const Damage<D> cases[] = {
      {[](D& d) { d.data_id = 3; }, kUnsupported, "PrvKSKNTT of key set 0 is for circuit"},
      {[](D& d) { d.data_id = 4; }, kUnsupported, "UnpackNTT of key set 0 is for compression"},
      {[](D& d) { d.data_id = 6; }, kUnsupported, "key 6"},
      {[](D& d) { d.key_set.torus_bits = 48; }, kUnsupported, "torus_bits is 48"},
      {[](D& d) { d.key_set.ntt_modulus = 17; }, kUnsupported, "ntt_modulus is 17"},
      {[](D& d) { d.key_set.log_polynomial_size = 200; }, kUnsupported, "log_polynomial_size is 200"},
      {[](D& d) { d.key_set = KeySetOf(6, 14, 2, 8, 2, 4, 3); }, kUnsupported, "is 14, outside 9 to 12"},
      {[](D& d) { d.key_set.lwe_dimension = 0; }, kUnsupported, "lwe_dimension is 0"},
      {[](D& d) { d.key_set.levels = 4; }, kUnsupported, "32 bits"},
      {[](D& d) { d.key_set = KeySetOf(6, 9, 1, 30, 1, 4, 3); }, kUnsupported, "p/2"},
      {[](D& d) { d.key_set.reserved[35] = 1; }, kUnsupported, "reserved"},
      {[](D& d) { d.total_size -= 8; }, Status::kSizeMismatch, "BKNTT of key set 0 is 196600 bytes"},
      {[](D& d) { d.data_id = 2; }, Status::kSizeMismatch, "need 43008"},
  };
  Host host;
  for (const auto& [apply, status, sentence] : cases) {
    D descriptor = DescribeKey(SmallKeys().set, 0, 1, 196608);
    descriptor.extent_size = 4096;
    apply(descriptor);
    EXPECT_TRUE(host.Failed(host.Load({host.Reserve(descriptor)}), status, sentence)) << sentence;
  }
}

TEST(Faults, ImpossibleSuperblocksAreRefused) {
  using S = wire::Superblock;
  constexpr Status kBad = Status::kBadSuperblock;
  const Damage<S> cases[] = {
      {[](S& s) { s.version = 2; }, Status::kUnsupportedVersion, "superblock at block 0 has version 2"},
      {[](S& s) { s.layout = 1; }, kBad, "layout 1, but the namespace is formatted without metadata"},
      {[](S& s) { s.layout = 2; }, kBad, "layout 2"},
      {[](S& s) { s.reserved1[19] = 1; }, kBad, "reserved"},
      {[](S& s) { s.cluster_bytes = 65536; }, kBad, "65536"},
      {[](S& s) { s.data_start = 0; }, kBad, "data_start 0"},
      {[](S& s) { s.data_start = 64; }, kBad, "not above data_start 64"},
      {[](S& s) { s.descriptor_start = uint64_t{1} << 63; }, kBad, "beyond half"},
      {[](S& s) { s.swap_start = 127; }, kBad, "swap_start 127"},
  };
  Host host;
  const S good{{'T', 'O', 'R', 'U', 'S', 'D', 'R', 'V'}, 1, 0, 0, 32768, 1, 64, 128, {}, 0};
  host.WriteBlocks(0, BytesOf(&good, 1));
  EXPECT_TRUE(host.Failed(host.Load({{1, 1, 0}}), kBad, "checksum"));
  for (const auto& [apply, status, sentence] : cases) {
    S superblock = good;
    apply(superblock);
    superblock = Sealed(superblock);
    host.WriteBlocks(0, BytesOf(&superblock, 1));
    EXPECT_TRUE(host.Failed(host.Load({{1, 1, 0}}), status, sentence)) << sentence;
  }
}

TEST(Faults, BlocksMustBeTheExtent) {
  Host host;
  const wire::Extent extent = host.Reserve(Describe(Type::kTestVector, 0, 0, 8192));
  EXPECT_TRUE(host.Failed(host.Read({extent.lba, 1, 0}), Status::kBadExtent, "2 blocks by its descriptor"));
  EXPECT_TRUE(host.Failed(host.Load({{extent.lba, 0, 0}}), Status::kBadExtent, "0 blocks"));
  EXPECT_TRUE(host.Failed(host.Read({kNamespaceBlocks / 2 - 1, 2, 0}), Status::kBadExtent, "data area"));
  EXPECT_TRUE(host.Failed(host.Read({UINT64_MAX, 2, 0}), Status::kLbaOutOfRange, "18446744073709551615"));
  EXPECT_TRUE(host.Failed(host.Execute({}, {{1, UINT32_MAX, 0}}), Status::kLbaOutOfRange, "4294967295"));
  EXPECT_TRUE(host.Failed(host.Execute({}, {{1, 1025, 0}}), Status::kBadExtent, "1025 blocks"));
  EXPECT_TRUE(
      host.Failed(host.Execute({}, {{4, 1, 0}, {2, 3, 0}}), Status::kBadExtent, "overlap at block 4"));

  wire::Descriptor half = Describe(Type::kComputeOnWrite, 0, 0, 8192);
  half.extent_size = 4096;
  EXPECT_TRUE(host.Failed(host.Write(host.Reserve(half), {}), Status::kBadExtent, "4096 of the 8192"));
  EXPECT_TRUE(host.Failed(host.Read(host.Reserve(Describe(Type::kComputeOnRead, 5, 0, 28))),
                          Status::kKeyMismatch, "sample 0 of key set 5"));
}

TEST(Faults, AnInputOfAnotherKeySetIsRefused) {
  Host host;
  host.PutKeys(SmallKeys());
  host.Put(Type::kProgram, 0, Assemble({{Op::kReturn, {0}}}));
  const auto sample = [&](uint32_t key_id) {
    return host.Stage(Describe(Type::kComputeOnRead, key_id, 0, 28), Bytes(28, 1 + key_id));
  };
  const wire::Extent output = host.Reserve(Describe(Type::kComputeOnRead, 0, 9, 28));
  ASSERT_TRUE(host.Succeeded(host.Execute(sample(0), {output})));
  // Sample 0 of key set 0 is still loaded, so the program could run on that in place of the input.
  EXPECT_TRUE(host.Failed(host.Execute(sample(5), {output}), Status::kKeyMismatch, "sample 0 of key set 5"));
  EXPECT_TRUE(host.Succeeded(host.Load(sample(5))));
}

TEST(Faults, MalformedCommandsAreRefused) {
  const std::tuple<Sqe, size_t, const char*> cases[] = {
      {{Opcode::kRead}, 4096, "intercept flag"},
      {{Opcode::kRead, 0, 0, 1, 0, 1, 0x100}, 4096, "2 blocks"},
      {{Opcode::kWrite, 0, 0, 1, 0, 0, 0x300}, 4096, "CDW13 is 0x300"},
      {{Opcode::kLoad, 0, 0, 8}, 16, "8 dwords"},
      {{Opcode::kLoad, 0, 0, 0x40000004}, 16, "1073741828 dwords"},
      {{Opcode::kLoad}, 0, "0 bytes"},
      {{Opcode::kLoad, 0, 0, 5}, 20, "20 bytes"},
      {{Opcode::kLoad, 0, 0, 4100}, 16400, "1 to 1024 entries"},
      {{Opcode::kLoad, 0, 0, 4, 0, 0, 0, 0, 1}, 16, "CDW15"},
      {{Opcode::kExecute, 0, 0, 4, 0, 1}, 16, "no output"},
      {{Opcode::kExecute, 0, 0, 4, 0, 0, 0, 2}, 16, "mode is 2"},
      {{Opcode::kExecuteRead, 0, 0, 4, 1}, 16, "CDW11"},
      {{Opcode::kExecuteRead, 0, 0, 2 << 20}, 8 << 20, "8388608 bytes"},
      {{Opcode::kQuery, 0, 0, 16}, 64, "asks for 64"},
      {{Opcode::kPrices, 0, 0, 32}, 128, "Prices returns 1024 bytes"},
      {{Opcode::kQuery, 0, 0, 32, 0, 256}, 128, "type is 256"},
      {{Opcode::kRelease, 0, 0, 0, 0, 0, 0, 3}, 0, "scope is 3"},
      {{Opcode::kRelease, 0, 0, 1}, 4, "no data"},
  };
  Host host;
  for (const auto& [sqe, bytes, sentence] : cases) {
    EXPECT_TRUE(host.Failed(host.Send(sqe, Bytes(bytes)), Status::kInvalidField, sentence)) << sentence;
  }
  EXPECT_TRUE(host.Failed(host.Load({{1, 1, 7}}), Status::kInvalidField, "0x7 in its reserved"));
  EXPECT_TRUE(host.Failed(host.Send({Opcode{0x99}}), Status::kInvalidOpcode, "0x99"));
}

TEST(Faults, BadProgramsAreRefusedBeforeTheirFirstInstruction) {
  Host host(Model::kTiny);
  host.PutKeys(SmallKeys());
  host.PutSample(0, Words(7));
  const Line push{Op::kPush, {0}}, pop{Op::kPop, {0}}, end{Op::kReturn, {0}};
  Bytes reserved = Assemble({end});
  reserved[7] = 1;
  const std::tuple<Bytes, Status, const char*> cases[] = {
      {Assemble({push, {Op{8}, {0}}, end}), Status::kUnknownInstruction, "Instruction 1 of program 0"},
      {Assemble({{Op{0xFFFF}, {}}, end}), Status::kUnknownInstruction, "opcode 65535"},
      {Assemble({{Op::kHomIntMult, {0, 2}}, end}), Status::kUnknownInstruction, "opcode 7, which board tiny"},
      {Assemble({{Op::kMove, {0}}, end}), Status::kBadProgram, "length 16"},
      {Assemble({{Op::kReturn, {uint64_t{1} << 32}}}), Status::kBadProgram, "4294967296"},
      {Assemble({push}), Status::kBadProgram, "not a return"},
      {Assemble({end, end}), Status::kBadProgram, "16 bytes follow"},
      {Padded(Assemble({end}), 12), Status::kBadProgram, "after 12 bytes"},
      {Bytes(3), Status::kBadProgram, "after 3 bytes"},
      {reserved, Status::kBadProgram, "reserved"},
      {Assemble({push, push, push, end}), Status::kStackOverflow, "Instruction 2"},
      {Assemble({push, pop, pop, end}), Status::kStackUnderflow, "Instruction 2"},
      {Assemble({push, {Op::kMove, {4, 4}}, end}), Status::kMissingRegister, "Instruction 1 (move)"},
      {Assemble({{Op::kBootstrap, {6, 0}}, end}), Status::kMissingRegister, "test vector 6 of key set 0"},
  };
  for (const auto& [program, status, sentence] : cases) {
    EXPECT_TRUE(host.Failed(host.Try(program), status, sentence)) << sentence;
  }
  EXPECT_EQ(host.Counters().instructions, 0U);
  EXPECT_TRUE(host.Succeeded(host.Try({push, push, end})));
  EXPECT_TRUE(host.Failed(host.Try({pop, end}), Status::kStackUnderflow, "Instruction 0"));
}

TEST(Faults, ARunNeedsMatchingRegisters) {
  Host host;
  EXPECT_TRUE(host.Failed(host.ExecuteRead(28), Status::kMissingRegister, "program 0"));
  EXPECT_TRUE(host.Failed(host.Try(kReturn0), Status::kMissingRegister, "BKNTT"));
  host.PutKeys(SmallKeys(), 0xA);
  host.PutSample(0, Words(8));
  EXPECT_TRUE(host.Failed(host.Try(kReturn0), Status::kSizeMismatch, "sample 0 of key set 0 is 32 bytes"));
  host.PutSample(0, Words(7));
  EXPECT_TRUE(host.Failed(host.ExecuteRead(24), Status::kResultTooLarge, "room for 24"));
  host.Put(Type::kTestVector, 0, Bytes(4092));
  EXPECT_TRUE(
      host.Failed(host.Try({{Op::kBootstrap, {0, 0}}, kReturn0[0]}), Status::kSizeMismatch, "need 4096"));

  wire::Descriptor foreign = Describe(Type::kComputeOnRead, 0, 1, 28);
  foreign.key_tag = 0xB;
  host.Put(foreign, Bytes(28));
  EXPECT_TRUE(
      host.Failed(host.Try({{Op::kReturn, {1}}}), Status::kKeyMismatch, "sample 1 of key set 0 (tag 0xb)"));
  EXPECT_TRUE(host.Succeeded(host.Try({{Op::kMove, {1, 0}}, {Op::kReturn, {1}}})));

  wire::KeySet other = SmallKeys().set;
  other.base_log = 7;
  host.Put(DescribeKey(other, 0, 2, 43008), Bytes(43008));
  EXPECT_TRUE(host.Failed(host.Try(kReturn0), Status::kKeyMismatch, "different parameters"));
}

TEST(Faults, PartialRegistersAndWorkingCopiesCountAgainstTheBoard) {
  Host host(Model::kTiny);
  host.PutKeys(SmallKeys());
  host.PutSample(0, Words(7));
  std::vector<Line> copies;
  for (uint64_t i = 1; i <= 20'000; ++i) copies.push_back({Op::kMove, {i, 0}});
  copies.push_back(kReturn0[0]);
  EXPECT_TRUE(host.Failed(host.Try(copies), Status::kOutOfMemory, "working copies of program 0"));

  const auto begin = [&](uint32_t data_id, uint64_t size) {
    wire::Descriptor part = Describe(Type::kTestVector, 0, data_id, size);
    part.extent_size = 4096;
    return host.Load({host.Reserve(part)});
  };
  EXPECT_TRUE(host.Failed(begin(0, 512 << 10), Status::kOutOfMemory, "test vector 0"));
  for (uint32_t i = 0; i < 4; ++i) EXPECT_TRUE(host.Succeeded(begin(i, 8192)));
  EXPECT_TRUE(host.Failed(begin(4, 8192), Status::kOutOfMemory, "8 registers"));
  EXPECT_EQ(host.Run(kReturn0), Words(7));
}

TEST(Faults, TheEmulatorStaysWithinItsMachinesMemory) {
  Host host(Model::kStarved);
  EXPECT_TRUE(host.Failed(host.Load({host.Reserve(Describe(Type::kTestVector, 0, 0, 2 << 20))}),
                          Status::kOutOfMemory, "can spare 1048576"));
  // The key fits, but not with the native kernel's copy, until something is released.
  host.Put(Type::kTestVector, 1, Bytes(700 << 10));
  host.PutKeys(SmallKeys());
  host.PutSample(0, Words(7));
  host.Put(Type::kTestVector, 0, Bytes(4096));
  const std::vector<Line> program{{Op::kBootstrap, {0, 0}}, kReturn0[0]};
  EXPECT_TRUE(host.Failed(host.Try(program), Status::kOutOfMemory, "native kernel's copy of BKNTT"));
  ASSERT_TRUE(host.Succeeded(host.Release(wire::ReleaseScope::kRegister, Type::kTestVector, 1)));
  EXPECT_TRUE(host.Succeeded(host.Try(program)));
}

TEST(Faults, ExceptionsBecomeStatuses) {
  Host host;
  host.PutKeys(SmallKeys());
  host.PutSample(0, Words(7));
  host.Put(Type::kTestVector, 0, Bytes(4096));
  const std::vector<Line> program{{Op::kBootstrap, {0, 0}}, kReturn0[0]};
  host.drive.after_native = [](uint32_t*, size_t) { throw std::bad_alloc(); };
  EXPECT_TRUE(host.Failed(host.Try(program), Status::kOutOfMemory, "run out of memory"));
  host.drive.after_native = [](uint32_t*, size_t) { throw std::runtime_error("a test's fault"); };
  EXPECT_TRUE(host.Failed(host.Try(program), Status::kInternalError, "a test's fault"));
  host.drive.after_native = nullptr;
  EXPECT_TRUE(host.Succeeded(host.Try(program)));
}

TEST(Faults, RandomDescriptorsEitherLoadOrChangeNothing) {
  Host host(Model::kTiny);
  std::mt19937 random(4);
  size_t loads = 0;
  for (int round = 0; round < 3000; ++round) {
    Extents extents;
    for (size_t i = random() % 3; i < 3; ++i) {
      wire::Descriptor descriptor = random() % 4 == 0 ? DescribeKey(SmallKeys().set, 0, 2, 43008)
                                                      : Describe(Type(random() % 2), 0, random() % 3, 12288);
      descriptor.extent_size = 4096;
      descriptor.offset = random() % 3 * 4096;
      if (random() % 3 == 0) reinterpret_cast<uint8_t*>(&descriptor)[random() % 84] = random();
      extents.push_back(host.Reserve(descriptor));
    }
    const wire::Counters before = host.Counters();
    const Status status = host.Load(extents).status;
    if (status == Status::kSuccess) {
      ++loads;
    } else {
      ASSERT_GE(status, Status::kBadDescriptor);
      // Frees nothing, but has the register table report what it holds.
      ASSERT_TRUE(host.Succeeded(host.Release(wire::ReleaseScope::kRegister, Type::kKey, 0)));
      ASSERT_EQ(host.Counters().memory_used, before.memory_used);
      ASSERT_EQ(host.Counters().registers, before.registers);
    }
    if (round % 20 == 0) host.Release(wire::ReleaseScope::kAll);
    host.drive.ssd.clear();
    host.next_block = 1;
  }
  EXPECT_GT(loads, 500U);
  EXPECT_LT(loads, 2500U);
  // Nothing has leaked if one register can still take all the memory.
  host.Release(wire::ReleaseScope::kAll);
  host.Put(Type::kTestVector, 0, Bytes(1 << 20));
}

}  // namespace
}  // namespace torusdrive::engine::test
