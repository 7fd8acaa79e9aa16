// The columns of a scan, which stay on the SSD.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "systemc/engine/firmware/job.h"
#include "systemc/engine/firmware/store.h"

namespace torusdrive::engine {

struct Column {
  uint64_t bytes;
  uint64_t key_tag;
  std::optional<uint32_t> checksum;  // If the command has the check flag.
  std::vector<wire::Extent> extents;
};
using Columns = std::vector<Column>;

// Reads and checks the descriptor of each input, and none of the samples.
Columns ListColumns(Job& job, Store& store, const std::vector<wire::Extent>& inputs, bool checked);

// Gives a column's samples in order. It keeps one extent in main memory.
class ColumnStream {
 public:
  // The column must outlive it. Throws Out of Memory.
  ColumnStream(Job& job, const Column& column, uint64_t number, uint64_t sample_bytes);

  uint64_t samples_left() const { return samples_left_; }
  // Copies a sample to main memory, and charges only for the reads of the SSD.
  void Next(Address to);
  // A checksum covers a whole column, so this reads the rest of a checked one that has been begun.
  void Finish();

 private:
  // Throws Bad Checksum, if that is due, with the last one.
  void ReadExtent();

  Job& job_;
  const Column& column_;
  uint64_t sample_bytes_;
  uint64_t samples_left_;
  Region buffer_;
  size_t next_extent_ = 0;
  uint32_t checksum_ = 0;              // Of the extents before that.
  uint64_t buffered_ = 0, taken_ = 0;  // Bytes of the extent in the buffer.
};

}  // namespace torusdrive::engine
