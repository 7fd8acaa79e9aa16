// The virtual register table: the virtual address of each host's registers, and how much of each has arrived.
#pragma once

#include <map>
#include <vector>

#include "systemc/firmware/pager.h"
#include "systemc/firmware/register_name.h"

namespace torusdrive::firmware {

struct Register {
  wire::Descriptor descriptor;  // With no offset, extent size or checksum.
  Region storage;               // Samples are in the paged area, and all else in the persistent one.
  std::vector<bool> arrived;    // For each block.
  uint64_t missing_blocks;
  // Of each residue, once a ring program has read it.
  std::vector<uint64_t> largest_words{};

  // Not for a sample.
  Address address() const { return storage.fixed()->address(); }
};

// The loaded contents stay in use while their successor arrives.
struct RegisterEntry {
  Shared<Register> loaded;
  Shared<Register> arriving;
};

// Those of one host.
using RegisterTable = std::map<RegisterName, RegisterEntry>;

// One command's use of its host's registers. Its changes stand unless they are undone. Later commands may
// build on them meanwhile, and must then be undone first.
class Registers {
 public:
  Registers(Job& job, Pager& pager, RegisterTable& table) : job_(job), pager_(pager), table_(table) {}

  // Where an extent went.
  struct Landing {
    Buffer buffer;  // Of the whole register.
    bool completed;
  };

  // Copies an extent, in whole blocks, into its register. The descriptor has been checked, and `from` has the
  // transfer's source and metadata.
  Outcome Receive(const wire::Descriptor& descriptor, hal::Transfer from, Landing& landing);
  // Fails with Missing Register or Incomplete Register. The answer holds until the next change.
  Outcome Find(const RegisterName& name, Register*& found) const;
  // The same, for a caller that keeps the answer. It searches only if `found` is null.
  Outcome FindOnce(const RegisterName& name, Register*& found) const {
    return found == nullptr ? Find(name, found) : Outcome{};
  }
  // Cannot be undone, so it must be its command's only change, with no other command under way.
  void Release(wire::ReleaseScope scope, const RegisterName& name);

  // One of these ends the changes. Commit frees what they replaced.
  void Commit();
  void Undo();

  uint64_t size() const { return table_.size(); }

 private:
  // How to take an extent back out of a register that began to arrive in an earlier command.
  struct Overwrite {
    Register* target;
    uint64_t first_block;
    std::vector<bool> arrived;
    uint64_t missing_blocks;
    Region old_bytes;  // Only if some of the blocks had arrived, and never of a sample.
  };

  Outcome Create(const wire::Descriptor& identity, Shared<Register>& created);
  Outcome Preserve(RegisterEntry& entry, uint64_t first_block, uint64_t blocks);
  Outcome Duplicate(RegisterEntry& entry);
  void Undo(const Overwrite& overwrite);
  void ForgetKey(const Register& key);

  Job& job_;
  Pager& pager_;
  RegisterTable& table_;
  RegisterTable originals_;  // Keeps what the command replaced alive. An empty entry stands for none.
  std::vector<Overwrite> overwrites_;
};

}  // namespace torusdrive::firmware
