#include "systemc/firmware/register_table.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace torusdrive::firmware {
namespace {

constexpr uint64_t kBlock = wire::kBlockBytes;

// What all the extents of one register have in common.
wire::Descriptor Identity(wire::Descriptor descriptor) {
  descriptor.offset = 0;
  descriptor.extent_size = 0;
  descriptor.checksum = 0;
  return descriptor;
}

Area AreaOf(const wire::Descriptor& descriptor) {
  return RegisterName(descriptor).type == RegisterName::kSample ? Area::kPaged : Area::kPersistent;
}

std::vector<bool>::iterator ArrivedAt(Register& target, uint64_t block) {
  return target.arrived.begin() + static_cast<ptrdiff_t>(block);
}

}  // namespace

Outcome Registers::Receive(const wire::Descriptor& descriptor, hal::Transfer from, Landing& landing) {
  const wire::Descriptor identity = Identity(descriptor);
  const RegisterName name(identity);
  REQUIRE(table_.size() < job_.hardware.board().max_registers || table_.count(name) != 0,
          Status::kOutOfMemory, "No room for {}: the host has {} registers, which is the limit.",
          name.Words(), table_.size());
  RegisterEntry& entry = table_[name];
  const RegisterEntry& original = originals_.try_emplace(name, entry).first->second;
  if (!entry.arriving || std::memcmp(&entry.arriving->descriptor, &identity, sizeof(identity)) != 0) {
    // What was prepared from a key can be made again, and without it the key's replacement needs no more
    // memory than the key did.
    if (entry.loaded) ForgetKey(*entry.loaded);
    TRY(Create(identity, entry.arriving));
  }
  const uint64_t first = descriptor.offset / kBlock;
  const uint64_t blocks = DivideUp<uint64_t>(descriptor.extent_size, kBlock);
  if (entry.arriving == original.arriving) TRY(Preserve(entry, first, blocks));

  Register& target = *entry.arriving;
  TRY(pager_.Find(job_, target.storage, Access::kUpdate, landing.buffer));
  from.to = landing.buffer->address() + first * kBlock;
  from.bytes = blocks * kBlock;
  TRY(job_.Move(from));
  target.missing_blocks -= std::count(ArrivedAt(target, first), ArrivedAt(target, first + blocks), false);
  std::fill_n(ArrivedAt(target, first), blocks, true);
  landing.completed = target.missing_blocks == 0;
  if (landing.completed) entry.loaded = std::exchange(entry.arriving, {});
  return {};
}

Outcome Registers::Find(const RegisterName& name, Register*& found) const {
  const auto entry = table_.find(name);
  REQUIRE(entry != table_.end(), Status::kMissingRegister, "The drive does not hold {}; load it first.",
          name.Words());
  if (!entry->second.loaded) {
    const Register& part = *entry->second.arriving;
    const auto gap = std::find(part.arrived.begin(), part.arrived.end(), false) - part.arrived.begin();
    return Fault(Status::kIncompleteRegister,
                 "The drive holds only part of {}: {} of its {} blocks are missing, the first at byte {}.",
                 name.Words(), part.missing_blocks, part.arrived.size(), gap * kBlock);
  }
  found = &*entry->second.loaded;
  return {};
}

void Registers::Release(wire::ReleaseScope scope, const RegisterName& name) {
  auto range = std::make_pair(table_.begin(), table_.end());
  if (scope == wire::ReleaseScope::kRegister) {
    range = table_.equal_range(name);
  } else if (scope == wire::ReleaseScope::kKeySet) {
    range = {table_.lower_bound({wire::RegisterType::kProgram, name.key_id, 0}),
             table_.upper_bound({RegisterName::kSample, name.key_id, UINT32_MAX})};
  }
  table_.erase(range.first, range.second);
}

void Registers::Commit() {
  overwrites_.clear();
  originals_.clear();
}

void Registers::Undo() {
  std::for_each(overwrites_.rbegin(), overwrites_.rend(), [this](const Overwrite& one) { Undo(one); });
  for (auto& [name, original] : originals_) {
    if (original.loaded || original.arriving) {
      table_[name] = std::move(original);
    } else {
      table_.erase(name);
    }
  }
  Commit();
}

Outcome Registers::Create(const wire::Descriptor& identity, Shared<Register>& created) {
  const RegisterName name(identity);
  const Text purpose = name.Words();
  job_.Note(hal::Work::kMakeCopy, 2);  // Its storage and its entry each take about a working copy's work.
  // Room first, since only that bounds the size of the map of blocks.
  Region storage;
  TRY(pager_.Map(job_, AreaOf(identity), identity.total_size, purpose, storage));
  if (name.IsBkntt()) storage.fixed()->is_bkntt = true;
  const uint64_t blocks = DivideUp(identity.total_size, kBlock);
  TRY(job_.hardware.ExpectHeap(blocks / 8, purpose));
  created = Shared<Register>::Make(identity, std::move(storage), std::vector<bool>(blocks), blocks);
  return {};
}

// Before an extent lands in a register that began to arrive in an earlier command.
Outcome Registers::Preserve(RegisterEntry& entry, uint64_t first_block, uint64_t blocks) {
  Register& target = *entry.arriving;
  const Text purpose("a repeated extent of {}", RegisterName(target.descriptor).Words());
  TRY(job_.hardware.ExpectHeap(2 * overwrites_.size() * sizeof(Overwrite), purpose));
  Overwrite overwrite{&target,
                      first_block,
                      {ArrivedAt(target, first_block), ArrivedAt(target, first_block + blocks)},
                      target.missing_blocks,
                      {}};
  if (std::find(overwrite.arrived.begin(), overwrite.arrived.end(), true) != overwrite.arrived.end()) {
    if (AreaOf(target.descriptor) == Area::kPaged) return Duplicate(entry);
    TRY(pager_.Map(job_, Area::kPersistent, blocks * kBlock, purpose, overwrite.old_bytes));
    TRY(job_.Move(
        {target.address() + first_block * kBlock, overwrite.old_bytes.fixed()->address(), blocks * kBlock}));
  }
  overwrites_.push_back(std::move(overwrite));
  return {};
}

// Putting a sample's old bytes back could need the SSD, which can fail. So the command works on a copy.
Outcome Registers::Duplicate(RegisterEntry& entry) {
  const Register& original = *entry.arriving;  // `originals_` keeps it.
  Buffer from, to;
  TRY(pager_.Find(job_, original.storage, Access::kRead, from));
  TRY(Create(original.descriptor, entry.arriving));
  entry.arriving->arrived = original.arrived;
  entry.arriving->missing_blocks = original.missing_blocks;
  TRY(pager_.Find(job_, entry.arriving->storage, Access::kOverwrite, to));
  return job_.Copy(from->address(), to->address(), original.arrived.size() * kBlock);
}

void Registers::Undo(const Overwrite& overwrite) {
  Register& target = *overwrite.target;
  // The command may have completed the register and run with it.
  ForgetKey(target);
  target.largest_words.clear();
  std::copy(overwrite.arrived.begin(), overwrite.arrived.end(), ArrivedAt(target, overwrite.first_block));
  target.missing_blocks = overwrite.missing_blocks;
  if (!overwrite.old_bytes) return;
  // A transfer within main memory cannot fail.
  job_.Fail(
      job_.Move({overwrite.old_bytes.fixed()->address(), target.address() + overwrite.first_block * kBlock,
                 overwrite.arrived.size() * kBlock}));
}

void Registers::ForgetKey(const Register& key) {
  if (RegisterName(key.descriptor).IsBkntt()) job_.hardware.Write(hal::kForgetKey, key.address());
}

}  // namespace torusdrive::firmware
