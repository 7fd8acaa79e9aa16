// The model's namespace, registers and commands.
#include "fuzz/engine/model.h"

#include <set>
#include <utility>

namespace torusdrive::fuzz {
namespace {

using wire::Opcode;
using Type = wire::RegisterType;

template <typename T>
T At(const Bytes& bytes, size_t offset = 0) {
  return Input(bytes.data() + offset, bytes.size() - offset).Take<T>();
}

template <typename T>
bool Same(const T& a, const T& b) {
  return std::memcmp(&a, &b, sizeof(T)) == 0;
}

Model::Name NameOf(uint32_t key_id, uint32_t type, uint32_t data_id) {
  Need(type <= 4);
  return {key_id, std::min(type, 3U), data_id};
}

// The checksum that an order gives, if it has the check flag.
std::optional<uint32_t> Given(const Order& order, uint32_t checksum) {
  return (order.cdw[3] & 0x200) != 0 ? std::optional(checksum) : std::nullopt;
}

// Whether a board lists the key set is the board's affair.
void CheckKeySet(const wire::KeySet& set) {
  const unsigned wide = set.torus_bits == 64;
  Need(set.scheme == 1 && (wide || set.torus_bits == 32) && set.unrolling == 1);
  Need(set.blind_rotation == wide && set.modulus_switch == wide && set.key_switch_order == wide);
  Need(set.ntt_modulus == wire::kNttModulus && Same(set.reserved, {}) && set.log_polynomial_size < 32);
  const auto gadget = [&](unsigned bits, unsigned levels) {
    return bits < 32 && bits * levels > 0 && bits * levels < set.torus_bits;
  };
  Need(gadget(set.base_log, set.levels) && gadget(set.ks_base_log, set.ks_levels));
  Need((set.circuit_base_log | set.circuit_levels | set.private_base_log | set.private_levels) == 0 ||
       (wide && gadget(set.circuit_base_log, set.circuit_levels) &&
        gadget(set.private_base_log, set.private_levels)));
}

void CheckKey(const wire::Descriptor& d) {
  const wire::KeySet& set = d.key_set;
  CheckKeySet(set);
  const __uint128_t n = set.lwe_dimension, k = set.glwe_dimension, size = 1U << set.log_polynomial_size;
  const __uint128_t sizes[] = {
      8 * n * set.levels * (k + 1) * (k + 1) * size, set.torus_bits / 8 * k * size * set.ks_levels * (n + 1),
      8 * (k + 1) * (k * size + 1) * set.private_levels * (k + 1) * size,
      8 * n * set.levels * (k + 1) * (k + 1) * size, 8 * k * size * set.ks_levels * (n + n / 4)};
  const bool can_compress = set.torus_bits == 64 && set.circuit_levels == 0 && (n & (n - 1)) == 0 && n >= 4 &&
                            n <= k * size && n <= 2048;
  Need(d.data_id >= 1 && d.data_id <= (can_compress ? 5U : 3U) && d.total_size == sizes[d.data_id - 1]);
}

}  // namespace

void Blocks::Write(uint64_t lba, const uint8_t* data, size_t bytes, const uint8_t* metadata) {
  for (size_t i = 0; i * kBlock < bytes; ++i) {
    const auto block = std::make_shared<Block>();
    std::memcpy(block->data(), data + i * kBlock, std::min(kBlock, bytes - i * kBlock));
    auto& place = blocks_[lba + i];
    if (place) std::memcpy(block->data() + kBlock, place->data() + kBlock, kMetadata);
    if (metadata != nullptr) std::memcpy(block->data() + kBlock, metadata + i * kMetadata, kMetadata);
    place = block;
  }
}

Bytes Blocks::Read(uint64_t lba, size_t bytes, uint8_t* metadata) const {
  static const Block kZeros{};
  Bytes data(bytes);
  for (size_t i = 0; i * kBlock < bytes; ++i) {
    const auto found = blocks_.find(lba + i);
    const Block& block = found == blocks_.end() ? kZeros : *found->second;
    std::memcpy(&data[i * kBlock], block.data(), std::min(kBlock, bytes - i * kBlock));
    if (metadata != nullptr) std::memcpy(metadata + i * kMetadata, block.data() + kBlock, kMetadata);
  }
  return data;
}

bool Blocks::operator==(const Blocks& other) const {
  return std::equal(blocks_.begin(), blocks_.end(), other.blocks_.begin(), other.blocks_.end(),
                    [](const auto& a, const auto& b) {
                      return a.first == b.first && (a.second == b.second || *a.second == *b.second);
                    });
}

Model::Layout Model::ReadLayout() const {
  const auto s = At<wire::Superblock>(ssd.Read(0, 64));
  if (std::memcmp(s.magic.data(), "TORUSDRV", 8) != 0)
    return {has_metadata, 0, kBlocks / (has_metadata ? 1 : 2)};
  Need(Same(s, Sealed(s)) && s.version == 1 && s.reserved0 == 0 && Same(s.reserved1, {}));
  Need(s.layout <= (has_metadata ? 1 : 0) && s.cluster_bytes <= 32768);
  Need(0 < s.data_start && s.data_start < s.descriptor_start && s.descriptor_start <= kBlocks);
  Need(s.descriptor_start * (2 - s.layout) <= std::min(kBlocks, s.swap_start));
  return {s.layout == 1, s.data_start, s.descriptor_start};
}

void Model::CheckExtent(const wire::Extent& extent) const {
  const Layout layout = ReadLayout();
  Need(extent.blocks != 0 && extent.blocks <= board.max_extent_bytes / kBlock);
  Need(extent.lba >= layout.data_start && __uint128_t{extent.lba} + extent.blocks <= layout.descriptor_start);
}

wire::Descriptor Model::Describe(const wire::Extent& extent, const Bytes& sent_metadata) const {
  CheckExtent(extent);
  const Layout layout = ReadLayout();
  Bytes bytes(kMetadata);
  if (!layout.in_metadata) {
    bytes = ssd.Read(extent.lba + layout.descriptor_start, kMetadata);
  } else if (sent_metadata.empty()) {
    ssd.Read(extent.lba, 1, bytes.data());
  } else {
    bytes = sent_metadata;
  }
  const auto d = At<wire::Descriptor>(bytes);
  Need(std::memcmp(d.magic.data(), "TDSC", 4) == 0 && Same(d, Sealed(d)) && d.version == 1);
  Need((d.reserved0 | d.reserved1 | d.reserved2) == 0 && d.offset % kBlock == 0);
  Need((d.extent_size + kBlock - 1) / kBlock == extent.blocks);
  const __uint128_t end = __uint128_t{d.offset} + d.extent_size;
  Need(end == d.total_size || (end < d.total_size && d.extent_size % kBlock == 0));
  Need(d.type != Type::kProgram || d.total_size <= board.max_program_bytes);
  d.type == Type::kKey ? CheckKey(d) : Need(Same(d.key_set, {}));
  return d;
}

void Model::Receive(const wire::Descriptor& descriptor, const Bytes& data, std::optional<uint32_t> checksum) {
  wire::Descriptor whole = descriptor;
  whole.offset = whole.extent_size = 0;
  whole = Sealed(whole);
  auto& [loaded, arriving] =
      registers[NameOf(whole.key_id, static_cast<uint32_t>(whole.type), whole.data_id)];
  Need(registers.size() <= board.max_registers);
  if (!arriving || !Same(arriving->descriptor, whole)) arriving = Register{whole, {}};
  arriving->contents.Write(descriptor.offset / kBlock, data.data(), data.size());
  const size_t arrived = arriving->contents.Written() * kBlock;
  if (arrived < whole.total_size) return;
  Need(!checksum || *checksum == Crc32(arriving->contents.Read(0, arrived)));
  loaded = std::exchange(arriving, std::nullopt);
}

void Model::Extend(Columns& columns, const wire::Descriptor& d, const Bytes& data,
                   std::optional<uint32_t> checksum) {
  if (d.offset == 0) columns.push_back({d, {}, checksum});
  Need(!columns.empty() && (d.type == Type::kComputeOnRead || d.type == Type::kComputeOnWrite));
  auto& [first, bytes, expected, is_intact] = columns.back();
  Need(d.offset == bytes.size() && d.total_size == first.total_size && d.serial == first.serial &&
       d.key_tag == first.key_tag);
  bytes.insert(bytes.end(), data.begin(), data.end());
  is_intact = !expected || *expected == Crc32(bytes);
  bytes.resize(d.offset + d.extent_size);
}

void Model::Intercept(Order& order) {
  const bool write = order.opcode == Opcode::kWrite;
  const wire::Extent extent{uint64_t{order.cdw[1]} << 32 | order.cdw[0], (order.cdw[2] & 0xFFFF) + 1, 0};
  // In a Write, the upper half of CDW13 is NVMe's directive.
  Need((order.cdw[3] & (write ? 0xFFFF : ~0x200U)) >> 8 == 1 && order.data.size() == extent.blocks * kBlock);
  const wire::Descriptor d = Describe(extent, write ? order.metadata : Bytes());
  uint8_t* const metadata = has_metadata ? order.metadata.data() : nullptr;
  Bytes data = write ? order.data : ssd.Read(extent.lba, order.data.size(), metadata);
  Receive(d, data, Given(order, order.cdw[4]));
  if (d.type == (write ? Type::kComputeOnWrite : Type::kComputeOnRead)) {
    Need(d.extent_size == d.total_size && d.key_id == order.key_id);
    data = Compute(order, data.size());
    if (write) result_checksum = Crc32(data);
  }
  if (write) return ssd.Write(extent.lba, data.data(), data.size(), metadata);
  order.data = data;
}

void Model::LoadOrExecute(const Order& order) {
  const size_t entries = order.data.size() / 16;
  const bool scans = order.cdw[4] == 1;
  Need(order.data.size() % 16 == 0 && entries != 0);
  Need(entries <= (scans ? board.max_scan_extents : board.max_list_extents));
  const size_t inputs = order.opcode == Opcode::kLoad ? entries : order.cdw[2];
  Need(order.opcode == Opcode::kLoad || inputs < entries);
  std::vector<uint64_t> outputs;
  Columns columns;
  for (size_t i = 0; i < entries; ++i) {
    const auto extent = At<wire::Extent>(order.data, 16 * i);
    CheckExtent(extent);
    const std::optional<uint32_t> checksum = Given(order, extent.checksum);
    Need(extent.checksum == 0 || (checksum && i < inputs));
    if (i < inputs) {
      const Bytes data = ssd.Read(extent.lba, extent.blocks * kBlock);
      const wire::Descriptor d = Describe(extent, {});
      Need(scans || order.opcode == Opcode::kLoad || d.key_id == order.key_id);
      scans ? Extend(columns, d, data, checksum) : Receive(d, data, checksum);
    }
    for (uint64_t block = 0; i >= inputs && block < extent.blocks; ++block)
      outputs.push_back(extent.lba + block);
  }
  if (outputs.empty()) return;
  Need(std::set(outputs.begin(), outputs.end()).size() == outputs.size());
  for (const Column& column : columns) Need(column.bytes.size() == column.first.total_size);
  const Bytes result = Compute(order, outputs.size() * kBlock, columns);
  result_checksum = Crc32(result);
  for (size_t i = 0; i < outputs.size(); ++i) ssd.Write(outputs[i], &result[i * kBlock], kBlock);
}

void Model::Release(const Order& order) {
  const Name name = NameOf(order.key_id, order.cdw[2], order.cdw[3]);
  const uint32_t scope = order.cdw[4];
  Need(scope <= 2 && order.data.empty());
  for (auto one = registers.begin(); one != registers.end();) {
    const bool goes =
        scope == 2 || one->first == name || (scope == 1 && std::get<0>(one->first) == order.key_id);
    one = goes ? registers.erase(one) : std::next(one);
  }
}

const Model::Register& Model::Find(const Name& name) const {
  const auto found = registers.find(name);
  if (found == registers.end()) throw Refusal{};
  const std::optional<Register>& loaded = found->second.loaded;
  if (!loaded) throw Refusal{};
  return *loaded;
}

void Model::Perform(Order& order) {
  knows_result = true;
  result_checksum.reset();
  if (order.opcode == Opcode::kRead || order.opcode == Opcode::kWrite) return Intercept(order);
  const auto& [dwords, cdw11, cdw12, cdw13, cdw14, cdw15] = order.cdw;
  Need(uint64_t{4} * dwords == order.data.size());
  if (order.opcode == Opcode::kPrices) {
    Need(dwords == 256);
    knows_result = false;
    return CheckKeySet(
        At<wire::KeySet>(Script().Put(cdw12, cdw13, cdw14, cdw15, wire::kNttModulus, cdw11).bytes));
  }
  Need((cdw11 | cdw15) == 0);
  if (order.opcode == Opcode::kRelease) return Release(order);
  Need(cdw14 <= (order.opcode == Opcode::kExecute ? 1 : 0));
  if (order.opcode == Opcode::kQuery) {
    Need(dwords == 32);
    order.data = Script().Put(Find(NameOf(order.key_id, cdw12, cdw13)).descriptor).bytes;
    return;
  }
  Need((cdw13 & ~0x200U) == 0 && (cdw12 == 0 || order.opcode == Opcode::kExecute));
  if (order.opcode == Opcode::kLoad || order.opcode == Opcode::kExecute) return LoadOrExecute(order);
  Need(order.opcode == Opcode::kExecuteRead && cdw13 == 0);
  order.data = Compute(order, order.data.size());
}

}  // namespace torusdrive::fuzz
