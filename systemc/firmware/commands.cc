#include "systemc/firmware/commands.h"

#include <algorithm>
#include <cstring>
#include <iterator>

#include "systemc/firmware/key_set.h"
#include "systemc/firmware/prices.h"
#include "systemc/firmware/rings/run.h"
#include "systemc/firmware/run.h"
#include "systemc/firmware/scheduler.h"

namespace torusdrive::firmware {
namespace {

using wire::RegisterType;

// Only a Read or a Write carries metadata.
Address MetadataOf(const hal::Command& command) {
  const bool carries = command.opcode == wire::Opcode::kRead || command.opcode == wire::Opcode::kWrite;
  return carries && command.namespace_has_metadata ? hal::HostMetadata(command.slot) : 0;
}

bool IsChecked(const hal::Command& command) { return (command.cdw13 & wire::kCheckFlag) != 0; }

Outcome AwaitTurn(Request& request) { return request.scheduler.AwaitTurn(request); }

// Says where in main memory the extent went. `checksum` counts only in a checked command.
Outcome LoadExtent(Request& request, const Inbound& inbound, uint32_t checksum, Address& landed) {
  const RegisterName name(inbound.descriptor);
  // The tasks of earlier commands hold on to their samples, but not to their keys and tables.
  if (name.type != RegisterName::kSample) TRY(AwaitTurn(request));
  request.Note(hal::Work::kTakeExtent);
  Registers::Landing landing{};
  TRY(request.registers.Receive(inbound.descriptor, inbound.from, landing));
  landed = landing.buffer->address() + inbound.descriptor.offset;
  if (!landing.completed) return {};
  if (name.IsBkntt()) request.completed_keys.push_back(name);
  if (!IsChecked(request.command)) return {};
  uint32_t found = 0;
  TRY(request.Move({landing.buffer->address(), 0, RoundUp(inbound.descriptor.total_size, wire::kBlockBytes)},
                   &found));
  return RequireChecksum(name.Words(), found, checksum);
}

Outcome CheckKeyId(const wire::Descriptor& descriptor, const hal::Command& command) {
  REQUIRE(descriptor.key_id == command.cdw3, Status::kKeyMismatch,
          "The command names key set {}, but the extent is {}.", command.cdw3,
          RegisterName(descriptor).Words());
  return {};
}

// A program sees only the registers of its own key set, so it would ignore an input of another.
Outcome LoadExtents(Request& request, Store& store, const Extents& extents, bool are_inputs) {
  for (const wire::Extent& extent : extents) {
    TRY(request.Check());
    Inbound inbound{};
    Address landed = 0;
    TRY(store.FromSsd(extent, 0, inbound));
    if (are_inputs) TRY(CheckKeyId(inbound.descriptor, request.command));
    TRY(LoadExtent(request, inbound, extent.checksum, landed));
  }
  return {};
}

// Runs the command's program, whose result will fill the outputs.
Outcome Compute(Request& request, const Columns& columns, std::vector<Output> outputs) {
  request.result.SetOutputs(std::move(outputs));
  Program program;
  TRY(FetchProgram(request, request.registers, program));
  return (program.moduli > 0 ? RunRings : RunTfhe)(request, program, columns);
}

Outcome ComputeToHost(Request& request) {
  const hal::Command& command = request.command;
  return Compute(request, {}, {{hal::HostData(command.slot), command.bytes, MetadataOf(command)}});
}

Outcome ComputeToSsd(Request& request, const Columns& columns, const Extents& extents) {
  TRY(request.hardware.ExpectHeap(extents.size() * sizeof(Output), "the outputs"));
  std::vector<Output> outputs;
  outputs.reserve(extents.size());
  for (const wire::Extent& extent : extents)
    outputs.push_back({hal::SsdBlock(extent.lba), BytesOf(extent), MetadataOf(request.command)});
  return Compute(request, columns, std::move(outputs));
}

Outcome InterceptedBlocks(const hal::Command& command, wire::Extent& extent) {
  REQUIRE((command.cdw13 & wire::kInterceptFlag) != 0, Status::kInvalidField,
          "CDW13 is {}, which lacks the intercept flag.", Hex{command.cdw13});
  extent = {uint64_t{command.cdw11} << 32 | command.cdw10, (command.cdw12 & 0xFFFF) + 1, 0};
  REQUIRE(BytesOf(extent) == command.bytes, Status::kInvalidField,
          "The command names {} blocks, but has {} bytes of data.", extent.blocks, command.bytes);
  REQUIRE(!command.namespace_has_metadata || command.has_metadata_buffer, Status::kInvalidField,
          "The namespace has metadata, but the command has no buffer for it.");
  return {};
}

Outcome CheckTrigger(const wire::Descriptor& descriptor, const hal::Command& command) {
  REQUIRE(descriptor.extent_size == descriptor.total_size, Status::kBadExtent,
          "A program runs only on a whole register, but the extent has {} of the {} bytes of {}.",
          descriptor.extent_size, descriptor.total_size, RegisterName(descriptor).Words());
  return CheckKeyId(descriptor, command);
}

Outcome ReadOrWrite(Request& request) {
  const hal::Command& command = request.command;
  const bool writes = command.opcode == wire::Opcode::kWrite;
  const Address metadata = MetadataOf(command);
  wire::Extent extent{};
  TRY(InterceptedBlocks(command, extent));
  Store store(request);
  TRY(store.Open());
  Inbound inbound{};
  TRY(writes ? store.FromHost(extent, metadata, inbound) : store.FromSsd(extent, metadata, inbound));

  const bool computes =
      inbound.descriptor.type == (writes ? RegisterType::kComputeOnWrite : RegisterType::kComputeOnRead);
  TRY(computes ? CheckTrigger(inbound.descriptor, command) : AwaitTurn(request));
  Address landed = 0;
  TRY(LoadExtent(request, inbound, command.cdw14, landed));
  if (computes) return writes ? ComputeToSsd(request, {}, {extent}) : ComputeToHost(request);
  if (writes) TRY(request.Check());
  return request.Move(
      {landed, writes ? hal::SsdBlock(extent.lba) : hal::HostData(command.slot), command.bytes, metadata});
}

// The entries after the first `inputs` are outputs.
Outcome FetchList(Request& request, uint32_t most, size_t inputs, Extents& extents) {
  const hal::Command& command = request.command;
  const size_t entries = command.bytes / sizeof(wire::Extent);
  REQUIRE(command.bytes % sizeof(wire::Extent) == 0 && entries != 0 && entries <= most, Status::kInvalidField,
          "The extent list has {} bytes, but must be 1 to {} entries of 16.", command.bytes, most);
  // The outputs are copied, and sorted in a further copy.
  TRY(request.hardware.ExpectHeap(3 * command.bytes, "the extent list"));
  extents.resize(entries);
  TRY(request.Move({hal::HostData(command.slot), hal::Local(extents.data()), command.bytes}));
  for (size_t i = IsChecked(command) ? inputs : 0; i < entries; ++i) {
    REQUIRE(extents[i].checksum == 0, Status::kInvalidField,
            "Entry {} of the extent list has {} in its reserved field.", i, Hex{extents[i].checksum});
  }
  return {};
}

Outcome Load(Request& request) {
  Extents extents;
  TRY(FetchList(request, request.hardware.board().max_list_extents, SIZE_MAX, extents));
  Store store(request);
  TRY(store.Open());
  return LoadExtents(request, store, extents, false);
}

Outcome CheckOutputs(const Store& store, Extents outputs) {
  for (const wire::Extent& extent : outputs) TRY(store.CheckBlocks(extent));
  std::sort(outputs.begin(), outputs.end(), [](const auto& a, const auto& b) { return a.lba < b.lba; });
  for (size_t i = 1; i < outputs.size(); ++i) {
    REQUIRE(outputs[i].lba >= outputs[i - 1].lba + outputs[i - 1].blocks, Status::kBadExtent,
            "Two outputs overlap at block {}.", outputs[i].lba);
  }
  return {};
}

Outcome Execute(Request& request) {
  const hal::Command& command = request.command;
  const wire::Capabilities& board = request.hardware.board();
  const bool has_scans = (board.features & wire::kFeatureScan) != 0;
  const bool scans = command.cdw14 == wire::kModeScan && has_scans;
  REQUIRE(command.cdw14 == wire::kModeOnce || scans, Status::kInvalidField,
          "The mode is {}, but board {} has only {}.", command.cdw14, request.hardware.BoardName(),
          has_scans ? "0 and 1" : "0, since it does not list fetch");
  // Its descriptors alone may take long to read, which must not delay an earlier command.
  if (scans) TRY(AwaitTurn(request));

  Extents inputs;
  TRY(FetchList(request, scans ? board.max_scan_extents : board.max_list_extents, command.cdw12, inputs));
  REQUIRE(command.cdw12 < inputs.size(), Status::kInvalidField,
          "The command has {} inputs in a list of {} entries, which leaves no output.", command.cdw12,
          inputs.size());
  const Extents outputs(inputs.begin() + command.cdw12, inputs.end());
  inputs.resize(command.cdw12);
  Store store(request);
  TRY(store.Open());
  TRY(CheckOutputs(store, outputs));
  Columns columns;
  TRY(scans ? ListColumns(request, store, inputs, IsChecked(command), columns)
            : LoadExtents(request, store, inputs, true));
  return ComputeToSsd(request, columns, outputs);
}

Outcome CheckRegisterType(const hal::Command& command) {
  REQUIRE(command.cdw12 <= static_cast<uint32_t>(RegisterType::kComputeOnWrite), Status::kInvalidField,
          "The register's type is {}, above 4.", command.cdw12);
  return {};
}

RegisterName NamedRegister(const hal::Command& command) {
  return {static_cast<RegisterType>(command.cdw12), command.cdw3, command.cdw13};
}

Outcome Release(Request& request) {
  const hal::Command& command = request.command;
  const auto scope = static_cast<wire::ReleaseScope>(command.cdw14);
  REQUIRE(scope <= wire::ReleaseScope::kAll, Status::kInvalidField, "The scope is {}, above 2.",
          command.cdw14);
  REQUIRE(command.bytes == 0, Status::kInvalidField, "Release has no data, but got {} bytes.", command.bytes);
  TRY(CheckRegisterType(command));
  request.registers.Release(scope, NamedRegister(command));
  return {};
}

Outcome ExpectAnswer(const hal::Command& command, const char* name, uint64_t bytes) {
  REQUIRE(command.bytes == bytes, Status::kInvalidField, "{} returns {} bytes, but the command asks for {}.",
          name, bytes, command.bytes);
  return {};
}

Outcome Answer(Request& request, const void* answer) {
  return request.Move({hal::Local(answer), hal::HostData(request.command.slot), request.command.bytes});
}

Outcome Query(Request& request) {
  TRY(ExpectAnswer(request.command, "Query", sizeof(wire::Descriptor)));
  TRY(CheckRegisterType(request.command));
  Register* found = nullptr;
  TRY(request.registers.Find(NamedRegister(request.command), found));
  wire::Descriptor descriptor = found->descriptor;
  TRY(ChecksumOf(request, descriptor, descriptor.checksum));
  return Answer(request, &descriptor);
}

Outcome ExpectPrices(const Hardware& hardware) {
  REQUIRE((hardware.board().features & wire::kFeaturePrices) != 0, Status::kInvalidOpcode,
          "Board {} gives no prices.", hardware.BoardName());
  return {};
}

Outcome Prices(Request& request) {
  const hal::Command& c = request.command;
  TRY(ExpectPrices(request.hardware));
  TRY(ExpectAnswer(c, "Prices", sizeof(wire::Prices)));
  const uint32_t dwords[] = {c.cdw12, c.cdw13, c.cdw14, c.cdw15, 0, 0, c.cdw11};
  wire::KeySet key_set{};
  std::memcpy(&key_set, dwords, sizeof(dwords));
  key_set.ntt_modulus = key_set.scheme == wire::kSchemeFhew ? wire::kFhewModulus : wire::kNttModulus;
  TRY(CheckKeySet(key_set, request.hardware));
  wire::Prices prices{};
  TRY(PricesOf(request, key_set, prices));
  return Answer(request, &prices);
}

Outcome RingPrices(Request& request) {
  TRY(ExpectPrices(request.hardware));
  Program program;
  TRY(FetchProgram(request, request.registers, program));
  TRY(ExpectAnswer(request.command, "Ring Prices",
                   (kCommonPrices + program.instructions.size()) * sizeof(uint64_t)));
  std::vector<uint64_t> prices;
  TRY(RingPricesOf(request, program, prices));
  return Answer(request, prices.data());
}

struct CommandKind {
  wire::Opcode opcode;
  bool vendor;
  bool computes;         // Only such a command may start before the one ahead of it has completed.
  uint32_t reserved[5];  // The bits of CDW11 to CDW15 that must be zero.
  Outcome (*start)(Request&);
};

constexpr uint32_t kAll = UINT32_MAX;
constexpr CommandKind kCommands[] = {
    {wire::Opcode::kWrite, false, true, {0, 0, 0x0000'FE00, 0, 0}, ReadOrWrite},
    {wire::Opcode::kRead, false, true, {0, 0, 0xFFFF'FC00, 0, 0}, ReadOrWrite},
    {wire::Opcode::kRelease, true, false, {kAll, 0, 0, 0, kAll}, Release},
    {wire::Opcode::kLoad, true, false, {kAll, kAll, ~wire::kCheckFlag, kAll, kAll}, Load},
    {wire::Opcode::kExecute, true, true, {kAll, 0, ~wire::kCheckFlag, 0, kAll}, Execute},
    {wire::Opcode::kExecuteRead, true, true, {kAll, kAll, kAll, kAll, kAll}, ComputeToHost},
    {wire::Opcode::kQuery, true, false, {kAll, 0, 0, kAll, kAll}, Query},
    {wire::Opcode::kPrices, true, false, {}, Prices},
    {wire::Opcode::kRingPrices, true, false, {kAll, kAll, kAll, kAll, kAll}, RingPrices},
};

}  // namespace

Outcome Start(Request& request) {
  const hal::Command& command = request.command;
  const auto* kind = std::find_if(std::begin(kCommands), std::end(kCommands),
                                  [&](const CommandKind& one) { return one.opcode == command.opcode; });
  const bool known = kind != std::end(kCommands);
  if (!known || !kind->computes) TRY(AwaitTurn(request));
  request.Note(hal::Work::kTakeCommand);
  REQUIRE(known, Status::kInvalidOpcode, "Opcode {} is not a command of the engine.",
          Hex{static_cast<unsigned>(command.opcode), 2});

  const uint32_t dwords[] = {command.cdw11, command.cdw12, command.cdw13, command.cdw14, command.cdw15};
  for (size_t i = 0; i < std::size(dwords); ++i) {
    REQUIRE((dwords[i] & kind->reserved[i]) == 0, Status::kInvalidField,
            "CDW{} is {}, which sets a reserved bit.", 11 + i, Hex{dwords[i]});
  }
  REQUIRE(command.bytes <= kMaxTransferBytes, Status::kInvalidField,
          "The command has {} bytes of data, above {}.", command.bytes, kMaxTransferBytes);
  REQUIRE(!kind->vendor || uint64_t{command.cdw10} * 4 == command.bytes, Status::kInvalidField,
          "CDW10 says {} dwords, but the command has {} bytes of data.", command.cdw10, command.bytes);
  TRY(request.Check());
  return kind->start(request);
}

}  // namespace torusdrive::firmware
