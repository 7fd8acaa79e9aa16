// The numbers and byte layouts of docs/reference/protocol.md. The Rust side is tested against this file.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace torusdrive::wire {

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "wire structures are used in place");

constexpr uint16_t kVersion = 1;
constexpr uint32_t kBlockBytes = 4096;
constexpr uint32_t kMetadataBytes = 128;  // Of each block, where the namespace is formatted with metadata.
constexpr uint32_t kMaxClusterBytes = 32768;
constexpr uint32_t kInterceptFlag = 1U << 8;  // In CDW13 of Read and Write.
constexpr uint32_t kCheckFlag = 1U << 9;      // In CDW13 of an intercepted Read, Load and Execute.
constexpr uint64_t kNttModulus = 0xFFFFFFFF00000001;
constexpr uint64_t kFhewModulus = 134215681;
constexpr uint8_t kSchemeTfhe = 1;
constexpr uint8_t kSchemeFhew = 2;
constexpr uint8_t kRotationUnit = 2;
constexpr uint8_t kRotationFhew = 3;
constexpr uint8_t kSwitchToFhew = 2;  // A key set's modulus_switch.
constexpr uint32_t kBknttId = 1;
constexpr uint32_t kKskId = 2;
constexpr uint32_t kPrvKskNttId = 3;
constexpr uint32_t kUnpackNttId = 4;
constexpr uint32_t kPackKskId = 5;
constexpr uint32_t kMaxSelectors = 16;
constexpr uint32_t kMaxSelectorsAtOnce = 4;  // Of one circuit bootstrap.
constexpr uint32_t kMaxModuli = 32;          // In a ring program's tower.

// CDW14 of Execute.
constexpr uint32_t kModeOnce = 0;
constexpr uint32_t kModeScan = 1;

constexpr std::string_view kSuperblockMagic = "TORUSDRV";
constexpr std::string_view kDescriptorMagic = "TDSC";
constexpr std::string_view kCapabilitiesMagic = "TORUSCAP";

constexpr uint32_t kFeatureIntercept = 1U << 0;
constexpr uint32_t kFeatureLoad = 1U << 1;
constexpr uint32_t kFeatureExecute = 1U << 2;
constexpr uint32_t kFeatureRelease = 1U << 3;
constexpr uint32_t kFeatureMetadata = 1U << 4;
constexpr uint32_t kFeaturePaging = 1U << 5;
constexpr uint32_t kFeatureScan = 1U << 6;
constexpr uint32_t kFeaturePrices = 1U << 7;
constexpr uint32_t kFeatureClaim = 1U << 8;
constexpr uint32_t kFeatureChecksums = 1U << 9;
constexpr uint32_t kFeatureRingPrices = 1U << 10;
constexpr uint32_t kFeatureKeyCache = 1U << 11;

// Bits of Capabilities::flags.
constexpr uint32_t kFlagPaced = 1U << 0;
constexpr uint32_t kFlagPaperBoard = 1U << 1;
constexpr uint32_t kFlagTraced = 1U << 2;
constexpr uint32_t kFlagVendorClock = 1U << 3;
constexpr uint32_t kFlagVendorPower = 1U << 4;
constexpr uint32_t kFlagSoc = 1U << 5;
constexpr uint32_t kFlagVolatile = 1U << 6;

// Where descriptors are, as the superblock says.
constexpr uint8_t kLayoutSecondHalf = 0;
constexpr uint8_t kLayoutMetadata = 1;

// The I/O commands that can reach the engine.
enum class Opcode : uint8_t {
  kWrite = 0x01,
  kRead = 0x02,
  kRelease = 0x80,
  kLoad = 0x81,
  kExecute = 0x85,
  kExecuteRead = 0x86,
  kQuery = 0x8A,
  kPrices = 0x8E,
  kRingPrices = 0x92,
  kWriteCached = 0x95,
  kFindCached = 0x96,
};

enum class LogPage : uint8_t { kCapabilities = 0xD0, kCounters = 0xD1, kFault = 0xD2, kStoredResult = 0xD3 };

enum class RegisterType : uint8_t { kProgram, kTestVector, kKey, kComputeOnRead, kComputeOnWrite };

enum class ReleaseScope : uint32_t { kRegister, kKeySet, kAll };

enum class Fidelity : uint8_t { kHardware, kRtl, kLockstep, kNative };

// instructions.h has its values.
enum class Instruction : uint16_t;

// Status code type * 256 + status code.
enum class Status : uint16_t {
  kSuccess = 0x000,
  kInvalidOpcode = 0x001,
  kInvalidField = 0x002,
  kInternalError = 0x006,
  kAbortRequested = 0x007,
  kLbaOutOfRange = 0x080,
  kCapacityExceeded = 0x081,
  kReservationConflict = 0x083,
  kWriteFault = 0x280,
  kUnrecoveredReadError = 0x281,
  kBadDescriptor = 0x701,
  kUnsupportedVersion = 0x702,
  kBadSuperblock = 0x703,
  kBadExtent = 0x704,
  kUnsupportedKeySet = 0x705,
  kSizeMismatch = 0x706,
  kKeyMismatch = 0x707,
  kMissingRegister = 0x708,
  kIncompleteRegister = 0x709,
  kUnknownInstruction = 0x70A,
  kBadProgram = 0x70B,
  kStackOverflow = 0x70C,
  kStackUnderflow = 0x70D,
  kOutOfMemory = 0x70E,
  kResultTooLarge = 0x70F,
  kLockstepMismatch = 0x710,
  kBadResidue = 0x711,
  kBadChecksum = 0x712,
};

struct Superblock {
  std::array<char, 8> magic;
  uint16_t version;
  uint8_t layout;
  uint8_t reserved0;
  uint32_t cluster_bytes;
  uint64_t data_start;
  uint64_t descriptor_start;
  uint64_t swap_start;
  std::array<uint8_t, 20> reserved1;
  uint32_t checksum;
};
static_assert(sizeof(Superblock) == 64);

struct KeySet {
  uint8_t scheme;
  uint8_t torus_bits;
  uint8_t blind_rotation;
  uint8_t modulus_switch;
  uint8_t key_switch_order;
  uint8_t unrolling;
  uint8_t glwe_dimension;
  uint8_t log_polynomial_size;
  uint32_t lwe_dimension;
  uint8_t base_log;
  uint8_t levels;
  uint8_t ks_base_log;
  uint8_t ks_levels;
  uint64_t ntt_modulus;
  uint8_t circuit_base_log;
  uint8_t circuit_levels;
  uint8_t private_base_log;
  uint8_t private_levels;
  std::array<uint8_t, 36> reserved;
};
static_assert(sizeof(KeySet) == 64);

struct Descriptor {
  std::array<char, 4> magic;
  uint16_t version;
  RegisterType type;
  uint8_t reserved0;
  uint32_t key_id;
  uint32_t data_id;
  uint64_t total_size;
  uint64_t offset;
  uint32_t extent_size;
  uint32_t reserved1;
  uint64_t serial;
  uint64_t key_tag;
  KeySet key_set;
  uint32_t reserved2;
  uint32_t checksum;
};
static_assert(sizeof(Descriptor) == 128);

struct Extent {
  uint64_t lba;
  uint32_t blocks;
  uint32_t checksum;  // Of the whole register, for an input of a command with kCheckFlag. Otherwise reserved.
};
static_assert(sizeof(Extent) == 16);

// The answer to Find Cached.
struct CachedRegister {
  uint8_t has_folder;
  uint8_t found;
  uint16_t reserved;
  uint32_t checksum;
};
static_assert(sizeof(CachedRegister) == 8);

// An entry of Write Cached's list.
struct CachedExtent {
  uint64_t lba;
  uint64_t descriptor_lba;  // Or 0, to send the descriptor as metadata.
  Descriptor descriptor;
};
static_assert(sizeof(CachedExtent) == 144);

struct InstructionHeader {
  Instruction opcode;
  uint16_t length;
  uint32_t reserved;
};
static_assert(sizeof(InstructionHeader) == 8);

struct KeySetFamily {
  KeySet least;
  KeySet most;
};
static_assert(sizeof(KeySetFamily) == 128);

struct Capabilities {
  std::array<char, 8> magic;
  uint16_t version;
  Fidelity fidelity;
  uint8_t family_count;
  uint32_t features;
  uint64_t clock_hz;
  uint64_t memory_bytes;
  std::array<uint8_t, 32> instructions;
  uint32_t max_extent_bytes;
  uint32_t max_list_extents;
  uint32_t max_program_bytes;
  uint32_t stack_depth;
  uint32_t max_registers;
  uint32_t flags;
  uint64_t swap_bytes;
  std::array<char, 32> board;
  std::array<char, 16> kernels;
  uint32_t board_digest;
  uint32_t threads;
  uint32_t butterflies;
  uint32_t busy_milliwatts;
  uint32_t idle_milliwatts;
  uint32_t max_scan_extents;
  uint8_t ring_moduli;
  uint8_t ring_modulus_bits;
  uint8_t ring_least_log_size;
  uint8_t ring_most_log_size;
  uint32_t batch;
  std::array<uint8_t, 1872> reserved;
  std::array<KeySetFamily, 16> families;
};
static_assert(sizeof(Capabilities) == 4096);

struct Counters {
  uint64_t clock_hz;
  uint64_t cycles;
  uint64_t compute_cycles;
  uint64_t instruction_cycles;
  uint64_t ntt_cycles;
  uint64_t commands;
  uint64_t programs;
  uint64_t instructions;
  uint64_t bootstraps;
  uint64_t cmuxes;
  uint64_t transforms;
  uint64_t rtl_transforms;
  uint64_t lockstep_checks;
  uint64_t page_ins;
  uint64_t page_outs;
  uint64_t energy_microjoules;
  uint64_t memory_used;
  uint64_t registers;
  uint64_t swap_used;
  uint64_t paging_cycles;
  uint64_t fitted_cycles;
  uint64_t extrapolated_cycles;
  uint64_t inverse_ntt_cycles;
  uint64_t multiply_cycles;
  uint64_t decompose_cycles;
  uint64_t accumulator_cycles;
  uint64_t key_switch_cycles;
  uint64_t sample_cycles;
  uint64_t transfer_cycles;
  uint64_t firmware_cycles;
  uint64_t late_commands;
  uint64_t late_microseconds;
  uint64_t shared_bootstraps;
  uint64_t fallback_cmuxes;
  uint64_t cmux_cycles;
  uint64_t rtl_cycles;
  uint64_t serial_cmuxes;
  std::array<uint8_t, 216> reserved;
};
static_assert(sizeof(Counters) == 512);

struct Prices {
  uint64_t command_cycles;
  uint64_t run_cycles;
  uint64_t descriptor_cycles;
  uint64_t ssd_cycles;
  uint64_t ssd_bytes_per_second;
  uint64_t host_cycles;
  uint64_t host_bytes_per_second;
  uint64_t extrapolated;
  std::array<uint64_t, 32> instructions;
  std::array<uint64_t, 4> circuit_bootstrap;
  std::array<uint64_t, 16> lookup;
  std::array<uint64_t, 32> later_instructions;  // For opcodes from 32 on.
  uint64_t check_cycles;
  uint64_t extent_cycles;
  uint64_t copy_cycles;
  uint64_t batch_cycles;
  std::array<uint8_t, 256> reserved;
};
static_assert(sizeof(Prices) == 1024);

struct Fault {
  uint64_t count;
  Status status;
  std::array<uint8_t, 6> reserved;
  std::array<char, 496> message;
};
static_assert(sizeof(Fault) == 512);

struct StoredResult {
  uint32_t checksum;
  std::array<uint8_t, 508> reserved;
};
static_assert(sizeof(StoredResult) == 512);

}  // namespace torusdrive::wire
