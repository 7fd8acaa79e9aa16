#include "systemc/engine/firmware/columns.h"

#include <algorithm>

namespace torusdrive::engine {

using wire::Status;

Columns ListColumns(Job& job, Store& store, const std::vector<wire::Extent>& inputs, bool checked) {
  Columns columns;
  wire::Descriptor first{};  // Of the last column.
  uint64_t listed = 0;       // Its bytes so far.
  const auto check_whole = [&] {
    if (listed == first.total_size) return;
    throw Fault(Status::kIncompleteRegister, "The list has only {} of the {} bytes of column {}.", listed,
                first.total_size, columns.size() - 1);
  };
  for (const wire::Extent& extent : inputs) {
    job.CheckCancelled();
    const wire::Descriptor d = store.DescriptorOf(extent);
    if (RegisterName(d).type != RegisterName::kSample) {
      throw Fault(Status::kBadExtent, "The extent at block {} is part of {}, but a column must be samples.",
                  extent.lba, RegisterName(d).Text());
    }
    if (d.offset == 0) {
      check_whole();
      columns.push_back(
          {d.total_size, d.key_tag, checked ? std::optional(extent.checksum) : std::nullopt, {}});
      first = d;
      listed = 0;
    } else if (d.offset != listed) {
      throw Fault(Status::kBadExtent,
                  "The extent at block {} has offset {}, but follows {} bytes of a column; list each column "
                  "whole and in order.",
                  extent.lba, d.offset, listed);
    } else if (d.total_size != first.total_size || d.serial != first.serial || d.key_tag != first.key_tag) {
      throw Fault(
          Status::kBadExtent,
          "The extent at block {} differs from the start of column {} in its size, serial or key tag.",
          extent.lba, columns.size() - 1);
    }
    columns.back().extents.push_back(extent);
    listed += d.extent_size;
  }
  check_whole();
  return columns;
}

ColumnStream::ColumnStream(Job& job, const Column& column, uint64_t number, uint64_t sample_bytes)
    : job_(job), column_(column), sample_bytes_(sample_bytes), samples_left_(column.bytes / sample_bytes) {
  uint64_t longest = 0;
  for (const wire::Extent& extent : column.extents) longest = std::max(longest, BytesOf(extent));
  buffer_ = job.ports.pager.Map(Area::kPersistent, longest, fmt::format("an extent of column {}", number));
}

void ColumnStream::Next(Address to) {
  const Address buffer = buffer_.fixed_address();
  for (uint64_t done = 0; done < sample_bytes_;) {
    if (taken_ == buffered_) ReadExtent();
    const uint64_t part = std::min(sample_bytes_ - done, buffered_ - taken_);
    job_.ports.movers.Send(Transfer{Place::MainMemory(buffer + taken_), Place::MainMemory(to + done), part});
    taken_ += part;
    done += part;
  }
  --samples_left_;
}

void ColumnStream::Finish() {
  while (column_.checksum && next_extent_ != 0 && next_extent_ < column_.extents.size()) {
    job_.CheckCancelled();
    ReadExtent();
  }
}

void ColumnStream::ReadExtent() {
  const wire::Extent& extent = column_.extents.at(next_extent_++);
  buffered_ = BytesOf(extent);
  taken_ = 0;
  job_.Move(Place::Ssd(extent.lba), Place::MainMemory(buffer_.fixed_address()), buffered_, &checksum_);
  if (column_.checksum && next_extent_ == column_.extents.size()) {
    RequireChecksum(fmt::format("the column at block {}", column_.extents[0].lba), checksum_,
                    *column_.checksum);
  }
}

}  // namespace torusdrive::engine
