// The columns of a scan, which stay on the SSD.
#pragma once

#include <optional>
#include <vector>

#include "systemc/firmware/pager.h"
#include "systemc/firmware/store.h"

namespace torusdrive::firmware {

using Extents = std::vector<wire::Extent>;

struct Column {
  uint64_t bytes;
  uint64_t key_tag;
  std::optional<uint32_t> checksum;  // If the command has the check flag.
  // A part of the command's list.
  const wire::Extent* first;
  const wire::Extent* end;
};

using Columns = std::vector<Column>;

// Reads and checks the descriptor of each input, and none of the samples. The inputs must outlive the
// columns.
Outcome ListColumns(Job& job, Store& store, const Extents& inputs, bool checked, Columns& columns);

// Gives a column's samples in order. It keeps one extent in main memory.
class ColumnStream {
 public:
  // The column must outlive it.
  ColumnStream(Job& job, const Column& column) : job_(job), column_(column), next_(column.first) {}

  // Takes the room for an extent. It comes before the other calls.
  Outcome Open(Pager& pager, uint64_t number);

  uint64_t bytes_left() const { return column_.bytes - given_; }
  // Copies the next bytes to main memory.
  Outcome Next(Address to, uint64_t bytes);
  // A checksum covers a whole column, so this reads the rest of a checked one that has been begun.
  Outcome Finish();

  // For a column of packs: its samples, how many have been fetched, and the pack that they now come from.
  struct Packs {
    uint64_t samples, fetched;
    Region present;
  };
  std::optional<Packs> packs;

 private:
  // Fails with Bad Checksum, if that is due, with the last one.
  Outcome ReadExtent();

  Job& job_;
  const Column& column_;
  Region buffer_;
  const wire::Extent* next_;
  uint32_t checksum_ = 0;              // Of the extents before that.
  uint64_t buffered_ = 0, taken_ = 0;  // Bytes of the extent in the buffer.
  uint64_t given_ = 0;
};

}  // namespace torusdrive::firmware
