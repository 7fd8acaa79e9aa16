#include "systemc/platform/data_movers.h"

#include <isa-l/crc.h>

#include <algorithm>
#include <array>
#include <string>

#include "systemc/platform/fault.h"

namespace torusdrive::engine {
namespace {

using hal::Space;
using hal::SpaceOf;

// Such as "SSD to main memory".
const char* NameOfTransfer(Address from, Address to) {
  if (SpaceOf(from) == Space::kSwap) return "page-in";
  if (SpaceOf(to) == Space::kSwap) return "page-out";
  // In the order of hal::Space.
  constexpr std::array kSpaces{"", "firmware", "host", "FIFO", "SSD", "", "main memory", "cache"};
  static const std::vector<std::string> names = [&] {
    std::vector<std::string> all;
    for (const char* source : kSpaces) {
      for (const char* target : kSpaces) all.push_back(std::string(source) + " to " + target);
    }
    return all;
  }();
  return names[static_cast<size_t>(SpaceOf(from)) * kSpaces.size() + static_cast<size_t>(SpaceOf(to))]
      .c_str();
}

uint64_t MetadataBytes(const hal::Transfer& transfer) {
  return transfer.metadata == 0 ? 0 : transfer.bytes / wire::kBlockBytes * wire::kMetadataBytes;
}

}  // namespace

DataMovers::DataMovers(const sc_core::sc_module_name& name, const Board& board, Monitor& monitor,
                       const HostPort& host, MainMemory& main_memory)
    : Block(name),
      monitor_(monitor),
      host_(host),
      main_memory_(main_memory),
      queue_(hal::kTransfers, registers, monitor) {
  for (unsigned number = 0; number < board.movers; ++number) {
    movers_.push_back(std::make_unique<Mover>(sc_core::sc_gen_unique_name("mover"), board));
    Spawn("fetch", [this, number] { ServeFetches(number); });
  }
}

void DataMovers::Bind(Router& router) {
  for (const auto& mover : movers_) router.Connect(*mover);
}

void DataMovers::Serve() {
  const auto& entry = queue_.entries.front();
  const hal::Transfer& transfer = entry.descriptor;
  Meter meter(monitor_, entry.label);
  meter.Charge(entry.lead);
  meter.Charge(hal::Work::kStartTransfer);
  Ending ending;
  if (!meter.dry()) ending = Attempt([&] { return MoveData(transfer, host_.CommandOf(entry.label.slot)); });
  // The FIFO drains as it fills, and a mover sums bytes as they pass. So neither takes time of its own.
  if (ending.status == wire::Status::kSuccess && transfer.to != 0 && SpaceOf(transfer.from) != Space::kFifo)
    Carry(meter, transfer.from, transfer.to, transfer.bytes + MetadataBytes(transfer));
  meter.Sync();
  queue_.End(0, std::move(ending));
}

uint32_t DataMovers::MoveData(const hal::Transfer& transfer, const Command& command) {
  Mover& bus = *movers_[0];
  const uint64_t bytes = transfer.bytes, read = bytes - transfer.padding;
  uint8_t* data = nullptr;  // Where all the bytes are, once they have moved.
  const bool lends = command.file >= 0 && SpaceOf(transfer.from) == Space::kHost;
  if (lends)
    borrowed_ = main_memory_.Borrow(transfer.to, bytes, command.file, command.file_offset) ? transfer.to : 0;
  if (lends && borrowed_ != 0) {
    data = bus.Map<uint8_t>(transfer.to, bytes);
  } else if (IsOnSsd(transfer.from)) {
    AccessSsd(transfer, data = bus.Map<uint8_t>(transfer.to, bytes), command);
  } else {
    data = bus.Map<uint8_t>(transfer.from, read);
    const bool stores = IsOnSsd(transfer.to);
    if (stores ? read < bytes : transfer.to != 0) {
      if (stores) padded_.resize(bytes);
      uint8_t* const copy = stores ? padded_.data() : bus.Map<uint8_t>(transfer.to, bytes);
      std::memmove(copy, data, read);
      std::fill(copy + read, copy + bytes, 0);
      data = copy;
    }
    if (stores) AccessSsd(transfer, data, command);
  }
  return transfer.sums ? crc32_gzip_refl(transfer.checksum, data, bytes) : 0;
}

void DataMovers::AccessSsd(const hal::Transfer& transfer, uint8_t* data, const Command& command) {
  Mover& bus = *movers_[0];
  const bool reads = IsOnSsd(transfer.from);
  const Address address = reads ? transfer.from : transfer.to;
  SsdAccess access;
  access.command = &command;
  access.from_file = command.file >= 0 && transfer.from == borrowed_;
  if (transfer.metadata != 0) access.metadata = bus.Map<uint8_t>(transfer.metadata, MetadataBytes(transfer));
  bus.Access(reads ? tlm::TLM_READ_COMMAND : tlm::TLM_WRITE_COMMAND, address, data,
             static_cast<uint32_t>(transfer.bytes), &access);
  if (access.status == wire::Status::kSuccess) return;
  const Text sentence = hal::SsdFailure(access.status, !reads, address % hal::kSpaceBytes / wire::kBlockBytes,
                                        transfer.bytes / wire::kBlockBytes, access.swap);
  throw Fault(access.status, "{}", sentence.view());
}

void DataMovers::Carry(Meter& meter, Address from, Address to, uint64_t bytes) {
  const Cycles start = meter.now();
  // A price is that of an idle SSD.
  const bool alone = meter.dry() && (IsOnSsd(from) || IsOnSsd(to));
  const Cycles end =
      alone ? start + movers_[0]->Alone(from, to, bytes) : movers_[0]->Carry(from, to, bytes, start);
  const char* const name = NameOfTransfer(from, to);
  meter.Trace(MoverTrack(0), name, start, end - start);
  meter.ChargeUntil(name, end);
  if (SpaceOf(from) == Space::kSwap || SpaceOf(to) == Space::kSwap) meter.tally.paging_cycles += end - start;
}

void DataMovers::Start(Meter& meter, Fetch& fetch) {
  meter.Sync();
  fetch.meter = &meter;
  fetch.done = false;
  fetches_.push_back(&fetch);
  asked_.notify();
}

void DataMovers::Await(Meter& meter, const Fetch& fetch) {
  meter.Sync();
  while (!fetch.done) wait(fetched_);
  meter.ChargeUntil(fetch.name, Now());
}

void DataMovers::ServeFetches(unsigned number) {
  for (;;) {
    while (fetches_.empty()) wait(asked_);
    Fetch& fetch = *fetches_.front();
    fetches_.pop_front();
    const Cycles start = Now();
    WaitUntil(
        movers_[number]->Carry(hal::At(Space::kMainMemory), hal::At(Space::kCache), fetch.bytes, start));
    fetch.meter->Trace(MoverTrack(number), fetch.name, start, Now() - start);
    fetch.done = true;
    fetched_.notify();
  }
}

}  // namespace torusdrive::engine
