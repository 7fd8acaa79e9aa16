#include "systemc/firmware/columns.h"

#include <algorithm>

#include "systemc/firmware/register_name.h"

namespace torusdrive::firmware {

Outcome ListColumns(Job& job, Store& store, const Extents& inputs, bool checked, Columns& columns) {
  // A vector holds its old items while it grows to twice their room.
  TRY(job.hardware.ExpectHeap(3 * inputs.size() * sizeof(Column), "the columns"));
  wire::Descriptor first{};  // Of the last column.
  uint64_t listed = 0;       // Its bytes so far.
  const auto check_whole = [&]() -> Outcome {
    REQUIRE(listed == first.total_size, Status::kIncompleteRegister,
            "The list has only {} of the {} bytes of column {}.", listed, first.total_size,
            columns.size() - 1);
    return {};
  };
  for (const wire::Extent& extent : inputs) {
    TRY(job.Check());
    wire::Descriptor d{};
    TRY(store.DescriptorOf(extent, d));
    job.Note(hal::Work::kTakeExtent);
    REQUIRE(RegisterName(d).type == RegisterName::kSample, Status::kBadExtent,
            "The extent at block {} is part of {}, but a column must be samples.", extent.lba,
            RegisterName(d).Words());
    if (d.offset == 0) {
      TRY(check_whole());
      columns.push_back({d.total_size, d.key_tag, checked ? std::optional(extent.checksum) : std::nullopt,
                         &extent, &extent});
      first = d;
      listed = 0;
    }
    REQUIRE(d.offset == listed, Status::kBadExtent,
            "The extent at block {} has offset {}, but follows {} bytes of a column; list each column whole "
            "and in order.",
            extent.lba, d.offset, listed);
    REQUIRE(d.total_size == first.total_size && d.serial == first.serial && d.key_tag == first.key_tag,
            Status::kBadExtent,
            "The extent at block {} differs from the start of column {} in its size, serial or key tag.",
            extent.lba, columns.size() - 1);
    ++columns.back().end;
    listed += d.extent_size;
  }
  return check_whole();
}

Outcome ColumnStream::Open(Pager& pager, uint64_t number) {
  const auto shorter = [](const wire::Extent& a, const wire::Extent& b) { return a.blocks < b.blocks; };
  const uint64_t longest = BytesOf(*std::max_element(column_.first, column_.end, shorter));
  return pager.Map(job_, Area::kPersistent, longest, Text("an extent of column {}", number), buffer_);
}

Outcome ColumnStream::Next(Address to, uint64_t bytes) {
  for (uint64_t done = 0; done < bytes;) {
    if (taken_ == buffered_) TRY(ReadExtent());
    const uint64_t part = std::min(bytes - done, buffered_ - taken_);
    TRY(job_.Move({buffer_.fixed()->address() + taken_, to + done, part}));
    taken_ += part;
    done += part;
  }
  given_ += bytes;
  return {};
}

Outcome ColumnStream::Finish() {
  while (column_.checksum && next_ != column_.first && next_ != column_.end) {
    TRY(job_.Check());
    TRY(ReadExtent());
  }
  return {};
}

Outcome ColumnStream::ReadExtent() {
  const wire::Extent& extent = *next_++;
  buffered_ = BytesOf(extent);
  taken_ = 0;
  TRY(job_.Move({hal::SsdBlock(extent.lba), buffer_.fixed()->address(), buffered_},
                column_.checksum ? &checksum_ : nullptr));
  if (!column_.checksum || next_ != column_.end) return {};
  return RequireChecksum(Text("the column at block {}", column_.first->lba), checksum_, *column_.checksum);
}

}  // namespace torusdrive::firmware
