// The interface between the firmware and a board's hardware: the address map, the registers, and the
// descriptors that go into the hardware's queues. docs/internals/engine.md describes how the firmware uses
// them.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>

#include "systemc/protocol/ring.h"
#include "systemc/protocol/shape.h"
#include "systemc/protocol/units.h"
#include "systemc/protocol/wire.h"

namespace torusdrive::hal {

// The address map. The top four bits of an address choose its space. The processor reaches only the registers
// and its own memory, and data movers reach the rest.
using Address = uint64_t;

enum class Space : uint8_t {
  kRegisters,
  kLocal,  // The processor's own memory.
  kHost,   // The data and the metadata of the commands that have been fetched.
  kFifo,   // Holds an extent and its metadata until its descriptor says where it goes.
  kSsd,
  kSwap,
  kMainMemory,
  kCache,
};

constexpr unsigned kSpaceBits = 60;
constexpr uint64_t kSpaceBytes = uint64_t{1} << kSpaceBits;

constexpr Address At(Space space, uint64_t offset = 0) {
  return static_cast<Address>(space) * kSpaceBytes + offset;
}
constexpr Space SpaceOf(Address address) { return static_cast<Space>(address >> kSpaceBits); }
constexpr Address SsdBlock(uint64_t lba) { return At(Space::kSsd, lba * wire::kBlockBytes); }
constexpr Address SwapBlock(uint64_t lba) { return At(Space::kSwap, lba * wire::kBlockBytes); }
inline Address Local(const void* object) { return At(Space::kLocal, reinterpret_cast<uintptr_t>(object)); }

// The FIFO, and each command's part of the host's space, is a window of data and then a window of metadata.
constexpr uint64_t kWindowBytes = kMaxTransferBytes;
constexpr Address kFifoData = At(Space::kFifo);
constexpr Address kFifoMetadata = kFifoData + kWindowBytes;
constexpr Address HostData(uint8_t slot) { return At(Space::kHost, 2 * kWindowBytes * slot); }
constexpr Address HostMetadata(uint8_t slot) { return HostData(slot) + kWindowBytes; }

// The cache has room for this many residues of the largest N, as the scratch of ring instructions.
constexpr uint64_t kScratchResidues = 2 * wire::kMaxModuli + 1;

// Main memory's addresses are two arenas. The second is for blocks of at least kLargeBytes, which are aligned
// to that size.
constexpr uint64_t kLargeBytes = 2 << 20;

// A fetched command keeps a slot until its completion.
constexpr uint8_t kSlots = 8;
// Work for this slot is a dry run: it touches no data, and counts only on the stopwatch.
constexpr uint8_t kDryRun = kSlots;

// A sentence that ends with a zero.
using Message = decltype(wire::Fault::message);

// Whom a piece of work is for. The hardware's counters and its trace go by it.
struct Label {
  uint8_t slot;
  wire::Instruction opcode;
  uint32_t instruction;  // Tells a command's instructions apart. It is 0 outside them.

  bool operator==(const Label& other) const { return slot == other.slot && instruction == other.instruction; }
};

// What the board is.
struct Config {
  wire::Capabilities capabilities;
  uint64_t namespace_blocks;
  uint64_t paged_bytes;  // The most of main memory that samples may take.
  uint64_t arena_bytes;
  uint32_t queue_depth;  // Of the queue of bootstraps.
  uint32_t slots;        // How many commands may be under way, up to kSlots.
  bool rounds_residues;  // Whether the core has ResidueOp::kRound.
  bool overlaps;         // Whether bootstraps run beside the firmware, and beside one another's key switches.
  // The fields of wire::Prices from ssd_cycles to host_bytes_per_second.
  std::array<uint64_t, 4> link_prices;
  Message misfit;  // What the core lacks, if the board has no family of key sets.
};

// The fields of an intercepted Read or Write, or of a vendor command, as the host sent them.
struct Fields {
  wire::Opcode opcode = wire::Opcode::kRead;
  uint32_t cdw2 = 0, cdw3 = 0, cdw10 = 0, cdw11 = 0, cdw12 = 0, cdw13 = 0, cdw14 = 0, cdw15 = 0;
};

struct Command : Fields {
  bool valid;  // False if no command was waiting.
  uint8_t slot;
  HostId host;
  uint32_t bytes;  // Of its data.
  bool namespace_has_metadata;
  bool has_metadata_buffer;
  wire::Descriptor first_metadata;  // What a Write brings for its first block.
};

// In slot 0. `metadata` is the command's buffer, or null.
inline Command CommandOf(const Fields& fields, HostId host, uint32_t bytes, bool namespace_has_metadata,
                         const uint8_t* metadata) {
  Command command{fields, true, 0, host, bytes, namespace_has_metadata, metadata != nullptr, {}};
  if (fields.opcode == wire::Opcode::kWrite && metadata != nullptr && bytes >= wire::kBlockBytes)
    std::memcpy(&command.first_metadata, metadata, sizeof(command.first_metadata));
  return command;
}

// The end of a command, with the counters that only the firmware knows.
struct Completion {
  uint8_t slot;
  bool again;  // The command has not ended. It has been undone, and is the next to be fetched.
  wire::Status status;
  bool stored_result;
  uint32_t result_checksum;
  bool beyond_the_paper;  // Whether it ran a key set or an instruction that the platform paper did not time.
  uint64_t programs, instructions, page_ins, page_outs;
  uint64_t registers;  // That its host now has.
  Message message;
};

struct Usage {
  HostId host;
  uint64_t memory_bytes, swap_bytes;
};

// The firmware reports each piece of its own work, for the trace. A model of the processor puts a price on
// it.
enum class Work : uint8_t {
  kTakeCommand,
  kTakeExtent,
  kCheckInstruction,
  kMakeCopy,
  kStartRun,
  kDecode,
  kReachOperand,
  // The hardware's model notes these two itself, but for Prices.
  kStartModule,
  kStartTransfer,
};
constexpr size_t kWorks = static_cast<size_t>(Work::kStartTransfer) + 1;

struct Note {
  Label label;
  Work work;
  uint32_t count;
};

struct Range {
  Address address;
  uint64_t bytes;
};

// A descriptor for the data movers. Its addresses and sizes are multiples of 4. At most one end is the SSD or
// its swap area, and then `bytes` is whole blocks.
struct Transfer {
  Address from;
  Address to;  // Or 0, to compute the checksum alone.
  uint64_t bytes;
  // The blocks' metadata goes from the SSD to this address or the reverse, in the same access. With the host
  // at one end, it only adds to the bytes that cross the link. It is 0 for none.
  Address metadata = 0;
  uint64_t padding = 0;  // So many of the last bytes are zeros, and are not read.
  bool sums = false;     // Whether the completion's value is the CRC-32 `checksum`, extended by the bytes.
  uint32_t checksum = 0;
};

// The sentence of a transfer that the SSD has failed.
inline Text SsdFailure(wire::Status status, bool writes, uint64_t lba, uint64_t blocks, bool swap) {
  const char* const what = status == wire::Status::kCapacityExceeded ? "has no room for"
                           : writes                                  ? "failed to write"
                                                                     : "failed to read";
  return Text("The SSD {} {} blocks at block {}{}.", what, blocks, lba, swap ? " of the swap area" : "");
}

// The parts of Operation::Code::kLinear, in the order in which they apply to the sample `a`.
enum LinearStep : uint8_t {
  kZero = 1,   // There is no `a`, and the sample starts as zeros.
  kScale = 2,  // By `scalar`.
  kAdd = 4,    // The sample `b`.
  kSubtract = 8,
  kAddToBody = 16,  // The word `scalar`.
};

// One polynomial of a stream. No task of a stream reads what another writes.
struct ResidueTask {
  uint32_t modulus;  // Its number in the tower.
  Address out, a, b;
  uint64_t scalar;
};

// A descriptor for the module processor. Samples, tables and keys are in main memory.
struct Operation {
  enum class Code : uint8_t {
    // For the queue of bootstraps.
    kBootstrap,         // out = the bootstrap of `a` with the test vector `table`.
    kUnpack,            // Likewise, but `a` came from a pack, so it needs no key switch.
    kBlindRotate,       // Likewise, but `out` is the whole accumulator.
    kCircuitBootstrap,  // Likewise, but `out` is `count` selectors.
    // For the queue of other operations.
    kLinear,      // out = what `steps` make of `a`.
    kExtract,     // out = the sample at coefficient `scalar` of the accumulator `a`.
    kFromPack,    // out = the sample number `scalar` of the pack `a`.
    kPack,        // out = the pack of the `count` samples at `a`, by the packing key `ksk`.
    kLookUp,      // out = the entry of `table` that the `count` selectors at `a` choose. `b` is scratch.
    kPrepareKey,  // Does what the first bootstrap with `bkntt` would otherwise do first.
    kSetTower,    // Takes the `count` Rings at `a`.
    kLoad,        // Brings `count` bytes at `a` into the cache, for the streams that follow.
    kStore,       // Writes `count` bytes back from the cache to `out`.
    kStream,      // Runs `residue_op` on the `count` ResidueTasks at `a`, with N = 2^log_n.
    kLargest,     // The completion's value is the largest of the `count` words at `a`.
  };

  bool IsBootstrap() const { return code <= Code::kCircuitBootstrap; }

  Code code;
  Address out = 0, a = 0, b = 0;
  uint64_t count = 0;
  uint64_t scalar = 0;
  uint8_t steps = 0;
  ResidueOp residue_op{};
  uint8_t log_n = 0;
  Shape shape{};
  uint32_t key_id = 0;  // For messages.
  Address table = 0, bkntt = 0, ksk = 0, private_key = 0;
};

template <typename Descriptor>
struct Submission {
  uint32_t tag;
  Label label;
  Descriptor descriptor;
};

// The end of a descriptor.
struct Done {
  bool valid;  // False if none was waiting.
  uint32_t tag;
  wire::Status status;
  uint64_t value;
};

// A register is read or written whole, as a T.
template <typename T>
struct Register {
  uint32_t address;
};

constexpr uint32_t kBlockSpan = 0x10'0000;  // The addresses of one block's registers.
constexpr uint32_t kInterruptController = 0x8000'0000;
constexpr uint32_t kMonitor = kInterruptController + kBlockSpan;
constexpr uint32_t kHostPort = kMonitor + kBlockSpan;
constexpr uint32_t kMemoryController = kHostPort + kBlockSpan;
constexpr uint32_t kDataMovers = kMemoryController + kBlockSpan;
constexpr uint32_t kModuleProcessor = kDataMovers + kBlockSpan;

// Read: a bit for each block that has interrupted since the last read. A queue interrupts when it has ended
// descriptors or stopped for an abort, and the host port when it has a command for an idle engine.
constexpr Register<uint32_t> kInterrupts{kInterruptController};

constexpr Register<Note> kNote{kMonitor};                    // Write.
constexpr Register<uint64_t> kStopwatch{kMonitor + 0x1000};  // Read: the price of all dry runs so far.

constexpr Register<Command> kNextCommand{kHostPort};             // Read: fetches it.
constexpr Register<Completion> kCompletion{kHostPort + 0x1000};  // Write.
constexpr Register<uint32_t> kAborted{kHostPort + 0x2000};       // Read: a bit for each slot.
constexpr Register<Usage> kUsage{kHostPort + 0x3000};            // Write: for the host's counters.
constexpr Register<Config> kConfig{kHostPort + 0x4000};          // Read.
// Write: the aborted slots that the firmware has dealt with. Any other interrupts a batch of bootstraps.
constexpr Register<uint32_t> kAbortsSeen{kHostPort + 0x5000};

constexpr Register<Range> kCommit{kMemoryController};              // Write: makes the range usable.
constexpr Register<Message> kRefusal{kMemoryController + 0x1000};  // Read: empty, or why that failed.
constexpr Register<Range> kDiscard{kMemoryController + 0x2000};    // Write: undoes a commit.

// The descriptors in a queue do not depend on one another, so the hardware may work on several at once. It
// raises an interrupt when some are done.
template <typename Descriptor>
struct Queue {
  explicit constexpr Queue(uint32_t base) : submit{base}, done{base + 0x1000}, message{base + 0x2000} {}

  Register<Submission<Descriptor>> submit;  // Write.
  Register<Done> done;                      // Read: takes it.
  Register<Message> message;                // Read: why the last one that was taken failed.
};

constexpr Queue<Transfer> kTransfers{kDataMovers};
constexpr Queue<Operation> kOperations{kModuleProcessor};
constexpr Queue<Operation> kBootstraps{kModuleProcessor + 0x3000};
// Write: the BKNTT at this address is about to change, so whatever was prepared from it must go.
constexpr Register<Address> kForgetKey{kModuleProcessor + 0x6000};
// Write: the queued bootstraps of this slot end at once, with Abort Requested.
constexpr Register<uint32_t> kWithdraw{kModuleProcessor + 0x7000};

// What each machine provides.
class Processor {
 public:
  virtual void Read(uint32_t address, void* value, size_t bytes) = 0;
  virtual void Write(uint32_t address, const void* value, size_t bytes) = 0;
  // Returns once an interrupt is pending, or sooner.
  virtual void Sleep() = 0;
  // Whether the heap could give that many more bytes.
  virtual bool HeapHas(size_t bytes) = 0;

 protected:
  ~Processor() = default;
};

// What the firmware provides.
class Firmware {
 public:
  virtual ~Firmware() = default;
  // Serves commands, and never returns.
  virtual void Run() = 0;
};

std::unique_ptr<Firmware> Boot(Processor& processor);

}  // namespace torusdrive::hal
