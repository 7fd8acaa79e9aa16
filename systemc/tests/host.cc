#include "systemc/tests/host.h"

#include <algorithm>

namespace torusdrive::engine::test {
namespace {

constexpr size_t kBlock = wire::kBlockBytes;
HostId last_host = 0;

Bytes Slice(const Bytes& bytes, size_t offset, size_t most) {
  return BytesOf(bytes.data() + offset, std::min(most, bytes.size() - offset));
}

Bytes Gather(const std::map<uint64_t, Bytes>& medium, const wire::Extent& extent, size_t each) {
  Bytes bytes(extent.blocks * each);
  for (size_t i = 0; i < extent.blocks; ++i) {
    const auto block = medium.find(extent.lba + i);
    if (block != medium.end()) std::memcpy(&bytes[i * each], block->second.data(), each);
  }
  return bytes;
}

}  // namespace

Bytes Padded(Bytes bytes, size_t size) {
  bytes.resize(size != 0 ? size : (bytes.size() + kBlock - 1) / kBlock * kBlock);
  return bytes;
}

uint32_t Crc32(const void* data, size_t bytes) {
  uint32_t crc = ~0U;
  for (const uint8_t byte : BytesOf(static_cast<const uint8_t*>(data), bytes)) {
    crc ^= byte;
    for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ (crc & 1 ? 0xEDB88320 : 0);
  }
  return ~crc;
}

Bytes Assemble(const std::vector<Line>& lines) {
  std::vector<uint64_t> words;
  for (const Line& line : lines) {
    words.push_back(static_cast<uint64_t>(line.opcode) | (8 + 8 * line.operands.size()) << 16);
    words.insert(words.end(), line.operands.begin(), line.operands.end());
  }
  return BytesOf(words);
}

wire::KeySet KeySetOf(uint32_t n, uint8_t log_n, uint8_t k, uint8_t base_log, uint8_t levels,
                      uint8_t ks_base_log, uint8_t ks_levels) {
  return {1, 32, 0, 0, 0, 1, k, log_n, n, base_log, levels, ks_base_log, ks_levels, 0xFFFFFFFF00000001,
          0, 0,  0, 0, {}};
}

const Keys& SmallKeys() {
  static const Keys keys(KeySetOf(6, 9, 1, 8, 2, 4, 3), 1);
  return keys;
}

void Interpret(const Line& line, const Words& tv, std::map<uint64_t, Words>& samples,
               std::vector<Words>& stack) {
  const uint64_t first = line.operands.front(), last = line.operands.back();
  if (line.opcode == Op::kMove) {
    samples[first] = samples.at(last);
  } else if (line.opcode == Op::kPush) {
    stack.push_back(samples.at(first));
  } else if (line.opcode == Op::kPop) {
    samples[first] = stack.at(stack.size() - 1);
    stack.pop_back();
  } else if (line.opcode == Op::kBootstrap) {
    samples[last] = SmallKeys().Bootstrap(tv, samples.at(last));
  } else {
    for (size_t i = 0; i < samples.at(first).size(); ++i) {
      uint32_t& word = samples.at(first)[i];
      if (line.opcode == Op::kHomAdd) word += samples.at(last)[i];
      if (line.opcode == Op::kHomSub) word -= samples.at(last)[i];
      if (line.opcode == Op::kHomIntMult) word *= last;
    }
  }
}

std::map<Model, wire::Counters> AtEveryFidelity(const std::function<wire::Counters(Model)>& work) {
  const auto boards_part = [](wire::Counters page) {
    page.rtl_transforms = page.lockstep_checks = page.fallback_cmuxes = page.shared_bootstraps = 0;
    page.serial_cmuxes = 0;
    return BytesOf(&page, 1);
  };
  std::map<Model, wire::Counters> counters;
  for (const Model model : {Model::kNative, Model::kLockstep, Model::kRtl}) {
    counters[model] = work(model);
    EXPECT_EQ(boards_part(counters[model]), boards_part(counters[Model::kNative]));
  }
  return counters;
}

wire::Descriptor Describe(Type type, uint32_t key_id, uint32_t data_id, uint64_t size) {
  wire::Descriptor descriptor{};
  descriptor.magic = {'T', 'D', 'S', 'C'};
  descriptor.version = 1;
  descriptor.type = type;
  descriptor.key_id = key_id;
  descriptor.data_id = data_id;
  descriptor.total_size = size;
  descriptor.extent_size = static_cast<uint32_t>(size);
  return descriptor;
}

wire::Descriptor DescribeKey(const wire::KeySet& set, uint32_t key_id, uint32_t data_id, uint64_t size) {
  wire::Descriptor descriptor = Describe(Type::kKey, key_id, data_id, size);
  descriptor.key_set = set;
  return descriptor;
}

// Hosts that live at the same time start in different parts of the SSD.
Host::Host(Model model) : drive(DriveOf(model)), id(++last_host), next_block(8 + id % 4 * 100'000) {}

Host::~Host() {
  drive.ssd.clear();
  drive.metadata.clear();
  drive.has_metadata = false;
  drive.before_ssd = nullptr;
  drive.before_swap = nullptr;
  drive.after_rtl = nullptr;
  drive.before_prepare = nullptr;
  drive.after_native = nullptr;
  drive.watched_lane = 0;
  drive.cancelled = false;
  drive.batches.clear();
  drive.swap_cores = false;
  EXPECT_TRUE(Succeeded(Release(wire::ReleaseScope::kAll)));
  EXPECT_EQ(Counters().memory_used, 0U);
  EXPECT_EQ(Counters().swap_used, 0U);
}

void Host::FormatWithMetadata() {
  drive.ssd.clear();
  drive.has_metadata = true;
  layout = wire::kLayoutMetadata;
}

void Host::WriteBlocks(uint64_t lba, const Bytes& bytes) {
  for (size_t offset = 0; offset < bytes.size(); offset += kBlock) {
    drive.ssd[lba + offset / kBlock] = Padded(Slice(bytes, offset, kBlock));
  }
}

Bytes Host::ReadBlocks(const wire::Extent& extent) const { return Gather(drive.ssd, extent, kBlock); }

Bytes Host::ReadMetadata(const wire::Extent& extent) const {
  return Gather(drive.metadata, extent, wire::kMetadataBytes);
}

wire::Extent Host::Reserve(const wire::Descriptor& descriptor) {
  const auto blocks =
      static_cast<uint32_t>(std::clamp<size_t>((descriptor.extent_size + kBlock - 1) / kBlock, 1, 1024));
  const wire::Extent extent{next_block, blocks, 0};
  next_block += blocks;
  const wire::Descriptor sealed = Sealed(descriptor);
  if (layout == wire::kLayoutMetadata) {
    drive.metadata[extent.lba] = BytesOf(&sealed, 1);
  } else {
    WriteBlocks(extent.lba + descriptor_start, BytesOf(&sealed, 1));
  }
  return extent;
}

Extents Host::Stage(wire::Descriptor whole, const Bytes& bytes, size_t extent_bytes) {
  Extents extents;
  for (whole.offset = 0; whole.offset < bytes.size(); whole.offset += extent_bytes) {
    const Bytes part = Slice(bytes, whole.offset, extent_bytes);
    whole.extent_size = part.size();
    extents.push_back(Reserve(whole));
    WriteBlocks(extents.back().lba, part);
  }
  return extents;
}

Reply Host::Send(const Sqe& sqe, Bytes data) { return drive.Send(id, {{sqe, std::move(data)}})[0]; }

Queue Host::Record(const std::function<void()>& send) {
  Queue queue;
  drive.divert = [&](const Sqe& sqe, const Bytes& data) { queue.emplace_back(sqe, data); };
  send();
  drive.divert = nullptr;
  return queue;
}

Sqe Host::Intercepted(wire::Opcode opcode, const wire::Extent& extent) const {
  return {opcode,
          program,
          key_id,
          static_cast<uint32_t>(extent.lba),
          static_cast<uint32_t>(extent.lba >> 32),
          extent.blocks - 1,
          1 << 8};
}

Reply Host::Vendor(wire::Opcode opcode, Bytes data, uint32_t cdw12, uint32_t cdw13, uint32_t cdw14) {
  const Sqe sqe{opcode, program, key_id, static_cast<uint32_t>(data.size() / 4), 0, cdw12, cdw13, cdw14};
  return Send(sqe, std::move(data));
}

Reply Host::Write(const wire::Extent& extent, const Bytes& bytes) {
  Sqe sqe = Intercepted(wire::Opcode::kWrite, extent);
  if (drive.has_metadata) sqe.metadata = ReadMetadata(extent);
  return Send(sqe, Padded(bytes, extent.blocks * kBlock));
}

Reply Host::Read(const wire::Extent& extent) {
  Sqe sqe = Intercepted(wire::Opcode::kRead, extent);
  if (drive.has_metadata) sqe.metadata = Bytes(size_t{extent.blocks} * wire::kMetadataBytes, 0xAA);
  return Send(sqe, Bytes(extent.blocks * kBlock, 0xAA));
}

Reply Host::Load(const Extents& extents) { return Vendor(wire::Opcode::kLoad, BytesOf(extents)); }

Reply Host::Execute(Extents inputs, const Extents& outputs, uint32_t mode) {
  const auto count = static_cast<uint32_t>(inputs.size());
  inputs.insert(inputs.end(), outputs.begin(), outputs.end());
  return Vendor(wire::Opcode::kExecute, BytesOf(inputs), count, 0, mode);
}

Reply Host::ExecuteRead(uint32_t bytes) { return Vendor(wire::Opcode::kExecuteRead, Bytes(bytes, 0xAA)); }

Reply Host::Query(Type type, uint32_t data_id) {
  return Vendor(wire::Opcode::kQuery, Bytes(128, 0xAA), static_cast<uint32_t>(type), data_id);
}

Reply Host::Prices(const wire::KeySet& set) {
  uint32_t d[7];
  std::memcpy(d, &set, sizeof(d));
  return Send({wire::Opcode::kPrices, 0, 0, 256, d[6], d[0], d[1], d[2], d[3]}, Bytes(1024, 0xAA));
}

Reply Host::Release(wire::ReleaseScope scope, Type type, uint32_t data_id) {
  return Vendor(wire::Opcode::kRelease, {}, static_cast<uint32_t>(type), data_id,
                static_cast<uint32_t>(scope));
}

void Host::Put(const wire::Descriptor& whole, const Bytes& bytes) {
  wire::Descriptor descriptor = whole;
  for (; descriptor.offset < bytes.size(); descriptor.offset += descriptor.extent_size) {
    const Bytes part = Slice(bytes, descriptor.offset, 256 << 10);
    descriptor.extent_size = part.size();
    ASSERT_TRUE(Succeeded(Write(Reserve(descriptor), part)));
  }
}

void Host::Put(Type type, uint32_t data_id, const Bytes& bytes) {
  Put(Describe(type, key_id, data_id, bytes.size()), bytes);
}

void Host::PutKeys(const Keys& keys, uint64_t tag) {
  uint32_t data_id = 0;
  for (const Bytes& bytes : {BytesOf(keys.Bkntt()), BytesOf(keys.ksk)}) {
    wire::Descriptor descriptor = DescribeKey(keys.set, key_id, ++data_id, bytes.size());
    descriptor.key_tag = tag;
    Put(descriptor, bytes);
  }
  sample_bytes = 4 * (keys.n + 1);
}

void Host::PutZeroKeys(const wire::KeySet& set) {
  const size_t n = set.lwe_dimension, N = size_t{1} << set.log_polynomial_size, k = set.glwe_dimension;
  uint32_t data_id = 0;
  for (const size_t size :
       {8 * n * set.levels * (k + 1) * (k + 1) * N, 4 * k * N * set.ks_levels * (n + 1)}) {
    Put(DescribeKey(set, key_id, ++data_id, size), Bytes(size));
  }
  sample_bytes = 4 * (n + 1);
}

Reply Host::Try(const Bytes& program_bytes, size_t samples) {
  Put(Type::kProgram, program, program_bytes);
  return ExecuteRead(samples * sample_bytes);
}

Words Host::Run(const std::vector<Line>& lines) {
  const Reply reply = Try(lines);
  EXPECT_TRUE(Succeeded(reply));
  Words words(reply.data.size() / 4);
  std::memcpy(words.data(), reply.data.data(), reply.data.size());
  return words;
}

testing::AssertionResult Host::Failed(const Reply& reply, Status status, const std::string& part) const {
  const wire::Fault fault = drive.LastFault(id);
  const std::string sentence = fault.message.data();
  if (reply.status == status && fault.status == status && sentence.find(part) != std::string::npos) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "status " << static_cast<int>(reply.status)
                                     << ", last fault: " << sentence;
}

testing::AssertionResult Host::Succeeded(const Reply& reply) const {
  if (reply.status == Status::kSuccess) return testing::AssertionSuccess();
  return testing::AssertionFailure() << drive.LastFault(id).message.data();
}

}  // namespace torusdrive::engine::test
