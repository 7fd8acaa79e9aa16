// The drive's flash, as the bridge sees it.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "systemc/protocol/wire.h"
#include "target/traits.h"

namespace torusdrive::ssd {

// A format zeroes the whole namespace, is durable, and leaves the swap area alone.
enum class Operation { kRead, kWrite, kDeallocate, kFlush, kFormatPlain, kFormatWithMetadata };

// The swap area is the engine's. It has no metadata, and does not outlast the power.
enum class Area { kNamespace, kSwap };

struct BlockRange {
  uint64_t lba = 0;
  uint64_t blocks = 0;

  bool FitsIn(uint64_t capacity) const { return lba <= capacity && blocks <= capacity - lba; }
};

struct Request {
  Operation operation = Operation::kFlush;
  std::vector<BlockRange> ranges;  // Deallocated blocks read as zero, and so does their metadata.
  uint8_t* data = nullptr;         // For Read and Write: the blocks of all ranges, back to back.
  bool durable = false;            // The change must survive a power cut by the time it completes.
  const std::atomic<bool>* cancelled = nullptr;  // If set before the request starts, it is aborted.
  // For Read and Write: wire::kMetadataBytes for each block. Without it, a Write leaves the metadata as it
  // is.
  uint8_t* metadata = nullptr;
  Area area = Area::kNamespace;
  // For a Write of one range, if not null: the same bytes as `data`, which stay as they are while a copy of
  // this pointer is held.
  const std::shared_ptr<const uint8_t>* lasting = nullptr;
};

// A Read or Write of the namespace that need not be durable, with the host's own memory as its buffers.
// The host can take pages away at any time, so only system calls or a DMA may touch them.
struct DirectRequest {
  Operation operation = Operation::kRead;
  BlockRange range;
  std::vector<target::HostSpan> data;
  std::vector<target::HostSpan> metadata;
};

class Ssd {
 public:
  using Done = std::function<void(wire::Status)>;

  virtual ~Ssd() = default;

  virtual uint64_t Blocks() const = 0;
  // Those that take up space. It is 0 only if every block reads as zero.
  virtual uint64_t BlocksInUse() const = 0;
  // Only a format changes it.
  virtual bool HasMetadata() const = 0;

  // Any thread may call it, and `done` runs on any thread. What the request points to must last until then.
  virtual void Submit(Request request, Done done) = 0;

  // For a caller that has nothing to do but wait. The request need not queue behind submitted ones.
  virtual wire::Status Perform(const Request& request) = 0;

  // A short cut through the page cache. False if it would be slow or it failed: the caller then submits the
  // whole request, which does the work or names the fault.
  virtual bool TryDirect(const DirectRequest& /*request*/) { return false; }
};

}  // namespace torusdrive::ssd
