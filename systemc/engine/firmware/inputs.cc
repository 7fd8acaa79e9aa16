#include "systemc/engine/firmware/inputs.h"

namespace torusdrive::engine {

using wire::Status;
using Op = wire::Instruction;

template <typename Name>
void Inputs::CheckTag(uint64_t tag, const Name& name) {
  if (tag == 0 || tag == tag_) return;
  if (tag_ != 0) {
    throw Fault(Status::kKeyMismatch,
                "The secret key behind {} (tag {:#x}) is not that behind {} (tag {:#x}).", name(), tag,
                tagged_, tag_);
  }
  tag_ = tag;
  tagged_ = name();
}

void Inputs::CheckTag(const Register& read) {
  CheckTag(read.descriptor.key_tag, [&] { return RegisterName(read.descriptor).Text(); });
}

void Inputs::Follow(size_t index) {
  const Instruction& instruction = program_.instructions[index];
  if (instruction.Is(Op::kWhile)) EnterLoop(index);
  if (instruction.Is(Op::kEnd)) repeats_ = 1;
  if (instruction.kind->roles[1] != Role::kColumn) return;
  const uint64_t column = instruction.operands[1], taken = repeats_ * instruction.Fetches(column);
  uint64_t& left = SamplesLeft(column);
  if (left < taken) {
    throw Fault(Status::kSizeMismatch, "It would fetch past the end of column {}, which has {} samples.",
                column, columns_[column].bytes / sample_bytes_);
  }
  left -= taken;
}

std::set<uint64_t> Inputs::NamedColumns() const {
  std::set<uint64_t> numbers;
  for (const auto& column : left_) numbers.insert(column.first);
  return numbers;
}

uint64_t& Inputs::SamplesLeft(uint64_t number) {
  if (const auto found = left_.find(number); found != left_.end()) return found->second;
  if (number >= columns_.size()) {
    throw Fault(Status::kMissingRegister,
                "There is no column {}: the command has {}, and only a scan has any.", number,
                columns_.size());
  }
  const Column& column = columns_[number];
  if (column.bytes % sample_bytes_ != 0) {
    throw Fault(Status::kSizeMismatch, "The size of column {} is {} bytes, which is not whole samples of {}.",
                number, column.bytes, sample_bytes_);
  }
  CheckTag(column.key_tag, [&] { return fmt::format("column {}", number); });
  return left_[number] = column.bytes / sample_bytes_;
}

// A column has under 2^40 samples and a program under 2^21 instructions, so no count overflows.
void Inputs::EnterLoop(size_t index) {
  const Instruction& loop = program_.instructions[index];
  const uint64_t column = loop.operands[0], least = loop.operands[1], left = SamplesLeft(column);
  uint64_t fetches = 0;
  for (size_t i = index; i < loop.partner; ++i) fetches += program_.instructions[i].Fetches(column);
  repeats_ = left < least ? 0 : (left - least) / std::max<uint64_t>(fetches, 1) + 1;
}

}  // namespace torusdrive::engine
