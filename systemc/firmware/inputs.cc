#include "systemc/firmware/inputs.h"

#include <algorithm>

namespace torusdrive::firmware {

template <typename Name>
Outcome Inputs::CheckTag(uint64_t tag, const Name& name) {
  if (tag == 0 || tag == tag_) return {};
  REQUIRE(tag_ == 0, Status::kKeyMismatch,
          "The secret key behind {} (tag {}) is not that behind {} (tag {}).", name(), Hex{tag}, tagged_,
          Hex{tag_});
  tag_ = tag;
  tagged_ = name();
  return {};
}

Outcome Inputs::CheckTag(const Register& read) {
  return CheckTag(read.descriptor.key_tag, [&] { return RegisterName(read.descriptor).Words(); });
}

Outcome Inputs::Follow(size_t index) {
  if (columns_ == nullptr) return {};
  const Instruction& instruction = program_.instructions[index];
  if (instruction.Is(Op::kWhile)) return EnterLoop(index);
  if (instruction.Is(Op::kEnd)) repeats_ = 1;
  if (instruction.kind->roles[1] != Role::kColumn) return {};
  const uint64_t column = instruction.operands[1], taken = repeats_ * instruction.Fetches(column);
  TRY(Meet(column));
  REQUIRE(samples_[column].left >= taken, Status::kSizeMismatch,
          "It would fetch past the end of column {}, which has {} samples.", column, samples_[column].all);
  samples_[column].left -= taken;
  return {};
}

std::set<uint64_t> Inputs::NamedColumns() const {
  std::set<uint64_t> numbers;
  for (const auto& column : samples_) numbers.insert(column.first);
  return numbers;
}

Outcome Inputs::Declare(uint64_t number, uint64_t samples, const Shape& compression) {
  REQUIRE(samples_.count(number) == 0, Status::kBadProgram, "An earlier instruction names column {}.",
          number);
  TRY(CheckPresent(number));
  const uint64_t size = (*columns_)[number].bytes;
  const uint64_t bytes = DivideUp(samples, compression.PackSamples()) * compression.PackBytes();
  REQUIRE(size == bytes, Status::kSizeMismatch,
          "The size of column {} is {} bytes, but the packs of {} samples have {}.", number, size, samples,
          bytes);
  samples_[number] = {samples, samples};
  return {};
}

// Checks a column when the program first names it.
Outcome Inputs::Meet(uint64_t number) {
  if (samples_.count(number) != 0) return {};
  TRY(CheckPresent(number));
  const uint64_t size = (*columns_)[number].bytes;
  REQUIRE(size % sample_bytes_ == 0, Status::kSizeMismatch,
          "The size of column {} is {} bytes, which is not whole samples of {}.", number, size,
          sample_bytes_);
  samples_[number] = {size / sample_bytes_, size / sample_bytes_};
  return {};
}

Outcome Inputs::CheckPresent(uint64_t number) {
  REQUIRE(number < columns_->size(), Status::kMissingRegister,
          "There is no column {}: the command has {}, and only a scan has any.", number, columns_->size());
  return CheckTag((*columns_)[number].key_tag, [&] { return Text("column {}", number); });
}

// A column has at most 2^40 samples and a program under 2^21 instructions, so no count overflows.
Outcome Inputs::EnterLoop(size_t index) {
  const Instruction& loop = program_.instructions[index];
  const uint64_t column = loop.operands[0], least = loop.operands[1];
  TRY(Meet(column));
  uint64_t fetches = 0;
  for (size_t i = index; i < loop.partner; ++i) fetches += program_.instructions[i].Fetches(column);
  const uint64_t left = samples_[column].left;
  repeats_ = left < least ? 0 : (left - least) / std::max<uint64_t>(fetches, 1) + 1;
  return {};
}

}  // namespace torusdrive::firmware
