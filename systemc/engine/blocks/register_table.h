// The virtual register table: the virtual address of each host's registers, and how much of each has arrived.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "systemc/engine/blocks/data_movers.h"
#include "systemc/engine/blocks/main_memory.h"
#include "systemc/engine/blocks/pager.h"
#include "systemc/engine/blocks/sockets.h"
#include "systemc/engine/firmware/lockstep_sampler.h"
#include "systemc/engine/options.h"
#include "systemc/engine/register_name.h"
#include "systemc/engine/seams.h"

namespace torusdrive::engine {

struct Register {
  wire::Descriptor descriptor;  // With no offset, extent size or checksum.
  Region storage;               // Samples are in the paged area, and all else in the persistent one.
  std::vector<bool> arrived;    // For each block.
  uint64_t missing_blocks;
  uint64_t generation = 0;  // Set when it is loaded, to a number that no other contents ever have.

  // What the emulator keeps beside a BKNTT. `native` reads `storage`, so it is destroyed first.
  Allocation native_room{};
  NativeCmux native{};
  LockstepSampler sampler{}, lookup_sampler{};
  std::vector<uint64_t> largest_words{};  // Of each block, once a ring program has read it.

  // Not for a sample.
  Address address() const { return storage.fixed_address(); }
};

// A command is one transaction: Begin, then requests about that host's registers, then End.
struct Begin {
  HostId host;
};
// Copies an extent, in whole blocks, into its register. The descriptor has been checked.
struct Receive {
  wire::Descriptor descriptor;
  Place from;
  Address landed =
      0;  // The answer: where the extent is until the pager's next request, and if it was the last.
  bool completed = false;
};
// Throws Missing Register or Incomplete Register. The answer holds until the next Receive, Release or End.
struct Lookup {
  RegisterName name;
  Register* found = nullptr;
};
// Cannot be undone, so it must be its command's only change.
struct Release {
  wire::ReleaseScope scope;
  RegisterName name;
};
// Never fails.
struct End {
  bool commit;
  uint64_t registers = 0;  // The answer: how many the host now has.
};

using RegisterControl = Control<Begin, Receive, Lookup, Release, End>;

class RegisterTable : public sc_core::sc_module {
 public:
  RegisterTable(const sc_core::sc_module_name& name, uint32_t max_registers)
      : sc_module(name), max_registers_(max_registers) {}

  Cycles Serve(const Begin& request);
  Cycles Serve(Receive& request);
  Cycles Serve(Lookup& request);
  Cycles Serve(const Release& request);
  Cycles Serve(End& request);

  RegisterControl::Target control{"control", *this};
  PagerPort pager;
  MoverControl::Initiator movers{"movers"};

 private:
  // The loaded contents stay in use while their successor arrives.
  struct Entry {
    std::shared_ptr<Register> loaded;
    std::shared_ptr<Register> arriving;
  };
  using Entries = std::map<RegisterName, Entry>;
  // How to take an extent back out of a register that began to arrive in an earlier command.
  struct Overwrite {
    Register* target;
    uint64_t first_block;
    std::vector<bool> arrived;
    uint64_t missing_blocks;
    std::optional<Region> old_bytes;  // Only if some of the blocks had arrived, and never of a sample.
  };

  Entry& Edit(const RegisterName& name);
  std::shared_ptr<Register> Create(const wire::Descriptor& identity);
  Cycles Preserve(Entry& entry, uint64_t first_block, uint64_t blocks);
  Cycles Duplicate(Entry& entry);
  void Undo(const Overwrite& overwrite);

  uint32_t max_registers_;
  std::map<HostId, Entries> hosts_;
  uint64_t generations_ = 0;

  // The open transaction. `originals_` keeps what it replaced alive; an empty entry stands for none.
  Entries* host_ = nullptr;
  Entries originals_;
  std::vector<Overwrite> overwrites_;
};

}  // namespace torusdrive::engine
