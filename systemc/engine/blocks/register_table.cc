#include "systemc/engine/blocks/register_table.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "systemc/engine/fault.h"

namespace torusdrive::engine {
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

Cycles RegisterTable::Serve(const Begin& request) {
  host_ = &hosts_[request.host];
  return 0;
}

Cycles RegisterTable::Serve(Receive& request) {
  const wire::Descriptor identity = Identity(request.descriptor);
  const RegisterName name(identity);
  Entry& entry = Edit(name);
  if (!entry.arriving || std::memcmp(&entry.arriving->descriptor, &identity, sizeof(identity)) != 0) {
    // The tuned kernel's copy can be made again, and without it a key's replacement needs no more memory
    // than the key did.
    if (entry.loaded) {
      entry.loaded->native = nullptr;
      entry.loaded->native_room = {};
    }
    entry.arriving = Create(identity);
  }

  const uint64_t first = request.descriptor.offset / kBlock;
  const uint64_t blocks = DivideUp<uint64_t>(request.descriptor.extent_size, kBlock);
  Cycles cycles = entry.arriving == originals_.at(name).arriving ? Preserve(entry, first, blocks) : 0;
  Register& target = *entry.arriving;
  const Pin pin = pager.Hold(target.storage, Access::kUpdate);
  request.landed = pin.address() + first * kBlock;
  cycles += movers.Send(Transfer{request.from, Place::MainMemory(request.landed), blocks * kBlock});

  target.missing_blocks -= std::count(ArrivedAt(target, first), ArrivedAt(target, first + blocks), false);
  std::fill_n(ArrivedAt(target, first), blocks, true);
  request.completed = target.missing_blocks == 0;
  if (request.completed) {
    target.generation = ++generations_;
    entry.loaded = std::exchange(entry.arriving, nullptr);
  }
  return cycles;
}

Cycles RegisterTable::Serve(Lookup& request) {
  const auto found = host_->find(request.name);
  if (found == host_->end()) {
    throw Fault(wire::Status::kMissingRegister, "The drive does not hold {}; load it first.",
                request.name.Text());
  }
  const Entry& entry = found->second;
  if (!entry.loaded) {
    const Register& part = *entry.arriving;
    const auto gap = std::find(part.arrived.begin(), part.arrived.end(), false) - part.arrived.begin();
    throw Fault(wire::Status::kIncompleteRegister,
                "The drive holds only part of {}: {} of its {} blocks are missing, the first at byte {}.",
                request.name.Text(), part.missing_blocks, part.arrived.size(), gap * kBlock);
  }
  request.found = entry.loaded.get();
  return 0;
}

Cycles RegisterTable::Serve(const Release& request) {
  auto& entries = *host_;
  auto range = std::make_pair(entries.begin(), entries.end());
  if (request.scope == wire::ReleaseScope::kRegister) {
    range = entries.equal_range(request.name);
  } else if (request.scope == wire::ReleaseScope::kKeySet) {
    range = {entries.lower_bound({wire::RegisterType::kProgram, request.name.key_id, 0}),
             entries.upper_bound({RegisterName::kSample, request.name.key_id, UINT32_MAX})};
  }
  entries.erase(range.first, range.second);
  return 0;
}

Cycles RegisterTable::Serve(End& request) {
  if (!request.commit) {
    std::for_each(overwrites_.rbegin(), overwrites_.rend(), [this](const Overwrite& one) { Undo(one); });
    for (auto& [name, original] : originals_) {
      if (original.loaded || original.arriving) {
        host_->at(name) = std::move(original);
      } else {
        host_->erase(name);
      }
    }
  }
  overwrites_.clear();
  originals_.clear();
  request.registers = host_->size();
  host_ = nullptr;
  return 0;
}

RegisterTable::Entry& RegisterTable::Edit(const RegisterName& name) {
  auto& entries = *host_;
  if (const auto found = entries.find(name); found != entries.end()) {
    originals_.try_emplace(name, found->second);
    return found->second;
  }
  if (entries.size() >= max_registers_) {
    throw Fault(wire::Status::kOutOfMemory, "No room for {}: the host has {} registers, which is the limit.",
                name.Text(), entries.size());
  }
  originals_.try_emplace(name);
  return entries[name];
}

std::shared_ptr<Register> RegisterTable::Create(const wire::Descriptor& identity) {
  // Room first, since only that bounds the size of the map of blocks.
  Region storage = pager.Map(AreaOf(identity), identity.total_size, RegisterName(identity).Text());
  const uint64_t blocks = DivideUp(identity.total_size, kBlock);
  return std::make_shared<Register>(
      Register{identity, std::move(storage), std::vector<bool>(blocks), blocks});
}

// Before an extent lands in a register that began to arrive in an earlier command.
Cycles RegisterTable::Preserve(Entry& entry, uint64_t first_block, uint64_t blocks) {
  Register& target = *entry.arriving;
  Overwrite overwrite{&target,
                      first_block,
                      {ArrivedAt(target, first_block), ArrivedAt(target, first_block + blocks)},
                      target.missing_blocks,
                      std::nullopt};
  Cycles cycles = 0;
  if (std::find(overwrite.arrived.begin(), overwrite.arrived.end(), true) != overwrite.arrived.end()) {
    if (AreaOf(target.descriptor) == Area::kPaged) return Duplicate(entry);
    overwrite.old_bytes = pager.Map(Area::kPersistent, blocks * kBlock,
                                    "a repeated extent of " + RegisterName(target.descriptor).Text());
    cycles = movers.Send(Transfer{Place::MainMemory(target.address() + first_block * kBlock),
                                  Place::MainMemory(overwrite.old_bytes->fixed_address()), blocks * kBlock});
  }
  overwrites_.push_back(std::move(overwrite));
  return cycles;
}

// Putting a sample's old bytes back could need the SSD, which can fail. So the command works on a copy.
Cycles RegisterTable::Duplicate(Entry& entry) {
  const Register& original = *entry.arriving;
  const Pin from = pager.Hold(original.storage, Access::kRead);
  const std::shared_ptr<Register> copy = Create(original.descriptor);
  copy->arrived = original.arrived;
  copy->missing_blocks = original.missing_blocks;
  const Pin to = pager.Hold(copy->storage, Access::kOverwrite);
  entry.arriving = copy;  // `originals_` keeps the other.
  return movers.Send(Transfer{Place::MainMemory(from.address()), Place::MainMemory(to.address()),
                              original.arrived.size() * kBlock});
}

void RegisterTable::Undo(const Overwrite& overwrite) {
  Register& target = *overwrite.target;
  // The command may have completed a key and run with it.
  target.native = nullptr;
  target.native_room = {};
  target.sampler = target.lookup_sampler = {};
  target.largest_words.clear();
  std::copy(overwrite.arrived.begin(), overwrite.arrived.end(), ArrivedAt(target, overwrite.first_block));
  target.missing_blocks = overwrite.missing_blocks;
  if (overwrite.old_bytes) {
    movers.Send(Transfer{Place::MainMemory(overwrite.old_bytes->fixed_address()),
                         Place::MainMemory(target.address() + overwrite.first_block * kBlock),
                         overwrite.arrived.size() * kBlock});
  }
}

}  // namespace torusdrive::engine
