#include "systemc/engine/firmware/commands.h"

#include <algorithm>
#include <cstring>
#include <iterator>
#include <utility>

#include "systemc/engine/firmware/prices.h"
#include "systemc/engine/firmware/run.h"
#include "systemc/engine/firmware/store.h"
#include "systemc/engine/key_set.h"
#include "systemc/engine/rings/ring_run.h"

namespace torusdrive::engine {
namespace {

using wire::RegisterType;
using wire::Status;
using Extents = std::vector<wire::Extent>;

// Only a Read or a Write carries metadata.
uint8_t* MetadataOf(const Request& request) {
  const Command& command = request.command;
  const bool carries = command.opcode == wire::Opcode::kRead || command.opcode == wire::Opcode::kWrite;
  return carries && command.namespace_has_metadata ? command.metadata : nullptr;
}

Place HostOf(const Request& request) { return Place::Host(request.data, MetadataOf(request)); }

bool IsChecked(const Command& command) { return (command.cdw13 & wire::kCheckFlag) != 0; }

// Says where in main memory the extent went. `checksum` counts only in a checked command.
Place LoadExtent(Job& job, Request& request, const Inbound& inbound, uint32_t checksum) {
  Receive receive{inbound.descriptor, inbound.from};
  job.ChargeTransfer(NameOfTransfer(inbound.from, Place::MainMemory(0)), job.ports.registers.Send(receive));
  const RegisterName name(inbound.descriptor);
  if (receive.completed && IsChecked(request.command)) {
    // A data mover would sum each extent as it lands, and combine the sums. So this takes no device time.
    const uint64_t bytes = RoundUp(inbound.descriptor.total_size, wire::kBlockBytes);
    const auto* contents =
        job.ports.main_memory.Map<uint8_t>(receive.landed - inbound.descriptor.offset, bytes);
    RequireChecksum(name.Text(), ExtendChecksum(0, contents, bytes), checksum);
  }
  if (receive.completed && name.IsBkntt()) request.completed_keys.push_back(name);
  return Place::MainMemory(receive.landed);
}

void LoadExtents(Job& job, Request& request, Store& store, const Extents& extents) {
  for (const wire::Extent& extent : extents) {
    job.CheckCancelled();
    LoadExtent(job, request, store.FromSsd(extent, nullptr), extent.checksum);
  }
}

// Runs the command's program, and fills the outputs with its result. Returns the CRC-32 of what went to the
// SSD.
uint32_t Compute(Job& job, const Command& command, const Columns& columns,
                 const std::vector<Output>& outputs) {
  uint64_t room = 0;
  for (const Output& output : outputs) room += output.bytes;
  const RegisterName name(RegisterType::kProgram, command.cdw3, command.cdw2);
  Program program = FetchProgram(job, name);
  const auto finish = [&](auto&& run) {
    run.Execute();
    job.CheckCancelled();  // For the last time, since the outputs are written all or not at all.
    return run.result().Deliver(outputs);
  };
  if (program.moduli > 0) return finish(RingRun(job, name, std::move(program), columns, room));
  return finish(Run(job, name, std::move(program), columns, room));
}

void ComputeToHost(Job& job, Request& request) {
  Compute(job, request.command, {}, {{HostOf(request), request.bytes}});
}

void ComputeToSsd(Job& job, const Request& request, const Columns& columns, const Extents& extents) {
  std::vector<Output> outputs;
  for (const wire::Extent& extent : extents) {
    outputs.push_back({Place::Ssd(extent.lba, MetadataOf(request)), BytesOf(extent)});
  }
  job.ledger.RecordResult(job.host, Compute(job, request.command, columns, outputs));
}

wire::Extent InterceptedBlocks(const Request& request) {
  const Command& command = request.command;
  if ((command.cdw13 & wire::kInterceptFlag) == 0) {
    throw Fault(Status::kInvalidField, "CDW13 is {:#x}, which lacks the intercept flag.", command.cdw13);
  }
  const wire::Extent extent{uint64_t{command.cdw11} << 32 | command.cdw10, (command.cdw12 & 0xFFFF) + 1, 0};
  if (BytesOf(extent) != request.bytes) {
    throw Fault(Status::kInvalidField, "The command names {} blocks, but has {} bytes of data.",
                extent.blocks, request.bytes);
  }
  if (command.namespace_has_metadata && command.metadata == nullptr) {
    throw Fault(Status::kInvalidField, "The namespace has metadata, but the command has no buffer for it.");
  }
  return extent;
}

void CheckTrigger(const wire::Descriptor& descriptor, const Command& command) {
  const RegisterName name(descriptor);
  if (descriptor.extent_size != descriptor.total_size) {
    throw Fault(Status::kBadExtent,
                "A program runs only on a whole register, but the extent has {} of the {} bytes of {}.",
                descriptor.extent_size, descriptor.total_size, name.Text());
  }
  if (descriptor.key_id != command.cdw3) {
    throw Fault(Status::kKeyMismatch, "The command names key set {}, but the extent is {}.", command.cdw3,
                name.Text());
  }
}

void Write(Job& job, Request& request) {
  const wire::Extent extent = InterceptedBlocks(request);
  const Inbound inbound =
      Store(job, request.command.namespace_has_metadata).FromHost(extent, HostOf(request));
  const bool computes = inbound.descriptor.type == RegisterType::kComputeOnWrite;
  if (computes) CheckTrigger(inbound.descriptor, request.command);
  const Place landed = LoadExtent(job, request, inbound, 0);
  if (computes) {
    ComputeToSsd(job, request, {}, {extent});
  } else {
    job.CheckCancelled();
    job.Move(landed, Place::Ssd(extent.lba, MetadataOf(request)), request.bytes);
  }
}

void Read(Job& job, Request& request) {
  const wire::Extent extent = InterceptedBlocks(request);
  Store store(job, request.command.namespace_has_metadata);
  const Inbound inbound = store.FromSsd(extent, MetadataOf(request));
  const bool computes = inbound.descriptor.type == RegisterType::kComputeOnRead;
  if (computes) CheckTrigger(inbound.descriptor, request.command);
  const Place landed = LoadExtent(job, request, inbound, request.command.cdw14);
  if (computes) {
    ComputeToHost(job, request);
  } else {
    job.Move(landed, HostOf(request), request.bytes);
  }
}

// The entries after the first `inputs` are outputs.
Extents FetchList(Job& job, const Request& request, uint32_t most, size_t inputs) {
  const size_t entries = request.bytes / sizeof(wire::Extent);
  if (request.bytes % sizeof(wire::Extent) != 0 || entries == 0 || entries > most) {
    throw Fault(Status::kInvalidField, "The extent list has {} bytes, but must be 1 to {} entries of 16.",
                request.bytes, most);
  }
  Extents extents(entries);
  job.Move(Place::Host(request.data), Place::Firmware(reinterpret_cast<uint8_t*>(extents.data())),
           request.bytes);
  for (size_t i = IsChecked(request.command) ? inputs : 0; i < entries; ++i) {
    if (extents[i].checksum != 0) {
      throw Fault(Status::kInvalidField, "Entry {} of the extent list has {:#x} in its reserved field.", i,
                  extents[i].checksum);
    }
  }
  return extents;
}

void Load(Job& job, Request& request) {
  const Extents extents = FetchList(job, request, job.board.max_list_extents, SIZE_MAX);
  Store store(job, request.command.namespace_has_metadata);
  LoadExtents(job, request, store, extents);
}

void CheckOutputs(const Store& store, Extents outputs) {
  for (const wire::Extent& extent : outputs) store.CheckBlocks(extent);
  std::sort(outputs.begin(), outputs.end(), [](const auto& a, const auto& b) { return a.lba < b.lba; });
  for (size_t i = 1; i < outputs.size(); ++i) {
    if (outputs[i].lba < outputs[i - 1].lba + outputs[i - 1].blocks) {
      throw Fault(Status::kBadExtent, "Two outputs overlap at block {}.", outputs[i].lba);
    }
  }
}

void Execute(Job& job, Request& request) {
  const Command& command = request.command;
  const bool scans = command.cdw14 == wire::kModeScan && job.board.Scans();
  if (command.cdw14 != wire::kModeOnce && !scans) {
    throw Fault(Status::kInvalidField, "The mode is {}, but board {} has only {}.", command.cdw14,
                job.board.name, job.board.Scans() ? "0 and 1" : "0, since it does not list fetch");
  }
  Extents inputs =
      FetchList(job, request, scans ? job.board.max_scan_extents : job.board.max_list_extents, command.cdw12);
  if (command.cdw12 >= inputs.size()) {
    throw Fault(Status::kInvalidField,
                "The command has {} inputs in a list of {} entries, which leaves no output.", command.cdw12,
                inputs.size());
  }
  const Extents outputs(inputs.begin() + command.cdw12, inputs.end());
  inputs.resize(command.cdw12);
  Store store(job, command.namespace_has_metadata);
  CheckOutputs(store, outputs);
  if (!scans) LoadExtents(job, request, store, inputs);
  ComputeToSsd(job, request, scans ? ListColumns(job, store, inputs, IsChecked(command)) : Columns{},
               outputs);
}

RegisterName NamedRegister(const Command& command) {
  if (command.cdw12 > static_cast<uint32_t>(RegisterType::kComputeOnWrite)) {
    throw Fault(Status::kInvalidField, "The register's type is {}, above 4.", command.cdw12);
  }
  return {static_cast<RegisterType>(command.cdw12), command.cdw3, command.cdw13};
}

void ReleaseRegisters(Job& job, Request& request) {
  const auto scope = static_cast<wire::ReleaseScope>(request.command.cdw14);
  if (scope > wire::ReleaseScope::kAll) {
    throw Fault(Status::kInvalidField, "The scope is {}, above 2.", request.command.cdw14);
  }
  if (request.bytes != 0)
    throw Fault(Status::kInvalidField, "Release has no data, but got {} bytes.", request.bytes);
  job.ports.registers.Send(Release{scope, NamedRegister(request.command)});
}

// For a command whose data is the one structure that `make` gives.
template <typename Make>
void Answer(Job& job, const Request& request, const Make& make) {
  constexpr size_t kBytes = sizeof(make());
  if (request.bytes != kBytes) {
    throw Fault(Status::kInvalidField, "{} returns {} bytes, but the command asks for {}.", request.name,
                kBytes, request.bytes);
  }
  auto answer = make();
  job.Move(Place::Firmware(reinterpret_cast<uint8_t*>(&answer)), Place::Host(request.data), kBytes);
}

void Query(Job& job, Request& request) {
  Answer(job, request, [&] {
    wire::Descriptor descriptor = job.Find(NamedRegister(request.command)).descriptor;
    descriptor.checksum = Checksum(descriptor);
    return descriptor;
  });
}

void Prices(Job& job, Request& request) {
  const Command& c = request.command;
  const uint32_t dwords[] = {c.cdw12, c.cdw13, c.cdw14, c.cdw15, 0, 0, c.cdw11};
  wire::KeySet key_set{};
  std::memcpy(&key_set, dwords, sizeof(dwords));
  key_set.ntt_modulus = key_set.scheme == wire::kSchemeFhew ? wire::kFhewModulus : wire::kNttModulus;
  Answer(job, request, [&] {
    CheckKeySet(key_set, job.board);
    return PricesOf(job, key_set);
  });
}

struct CommandKind {
  wire::Opcode opcode;
  const char* name;
  bool vendor;
  uint32_t reserved[5];  // The bits of CDW11 to CDW15 that must be zero.
  void (*perform)(Job&, Request&);
};

constexpr uint32_t kAll = UINT32_MAX;
constexpr CommandKind kCommands[] = {
    {wire::Opcode::kWrite, "Intercepted Write", false, {0, 0, 0x0000'FE00, 0, 0}, Write},
    {wire::Opcode::kRead, "Intercepted Read", false, {0, 0, 0xFFFF'FC00, 0, 0}, Read},
    {wire::Opcode::kRelease, "Release", true, {kAll, 0, 0, 0, kAll}, ReleaseRegisters},
    {wire::Opcode::kLoad, "Load", true, {kAll, kAll, ~wire::kCheckFlag, kAll, kAll}, Load},
    {wire::Opcode::kExecute, "Execute", true, {kAll, 0, ~wire::kCheckFlag, 0, kAll}, Execute},
    {wire::Opcode::kExecuteRead, "Execute Read", true, {kAll, kAll, kAll, kAll, kAll}, ComputeToHost},
    {wire::Opcode::kQuery, "Query", true, {kAll, 0, 0, kAll, kAll}, Query},
    {wire::Opcode::kPrices, "Prices", true, {}, Prices},
};

}  // namespace

void Perform(Job& job, Request& request) {
  const Command& command = request.command;
  const auto* kind = std::find_if(std::begin(kCommands), std::end(kCommands),
                                  [&](const CommandKind& one) { return one.opcode == command.opcode; });
  if (kind == std::end(kCommands)) {
    throw Fault(Status::kInvalidOpcode, "Opcode {:#04x} is not a command of the engine.",
                static_cast<unsigned>(command.opcode));
  }
  request.name = kind->name;
  const uint32_t dwords[] = {command.cdw11, command.cdw12, command.cdw13, command.cdw14, command.cdw15};
  for (size_t i = 0; i < std::size(dwords); ++i) {
    if ((dwords[i] & kind->reserved[i]) != 0) {
      throw Fault(Status::kInvalidField, "CDW{} is {:#x}, which sets a reserved bit.", 11 + i, dwords[i]);
    }
  }
  if (request.bytes > kMaxTransferBytes) {
    throw Fault(Status::kInvalidField, "The command has {} bytes of data, above {}.", request.bytes,
                kMaxTransferBytes);
  }
  if (kind->vendor && uint64_t{command.cdw10} * 4 != request.bytes) {
    throw Fault(Status::kInvalidField, "CDW10 says {} dwords, but the command has {} bytes of data.",
                command.cdw10, request.bytes);
  }
  job.CheckCancelled();
  kind->perform(job, request);
}

}  // namespace torusdrive::engine
