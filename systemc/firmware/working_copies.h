// The registers of one run: those that are loaded, and a working copy of each sample that the program has
// written.
#pragma once

#include <vector>

#include "systemc/firmware/program.h"
#include "systemc/firmware/request.h"

namespace torusdrive::firmware {

// Its calls name a register by an instruction of the program and the index of an operand.
class WorkingCopies {
 public:
  WorkingCopies(Request& request, const Program& program) : request_(request), program_(program) {}

  // Comes before the other calls, with the number of different samples that the program writes.
  Outcome Open(size_t written) {
    TRY(request_.hardware.ExpectHeap(
        uint64_t{program_.registers} * sizeof(Place) + uint64_t{written} * sizeof(Region), program_.name));
    places_.resize(program_.registers);
    copies_.reserve(written);
    return {};
  }

  // A sample's present value. `loaded` is its register, or null if it has a working copy.
  Outcome Source(const Instruction& instruction, size_t operand, Buffer& buffer, Register*& loaded) {
    const Region* const copy = places_[instruction.numbers[operand]].copy;
    loaded = nullptr;
    if (copy == nullptr) TRY(Loaded(RegisterName::kSample, instruction, operand, loaded));
    return request_.pager.Find(request_, copy != nullptr ? *copy : loaded->storage, Access::kRead, buffer);
  }

  // Where its next value goes: a working copy of so many bytes, which is its Source from now on.
  Outcome Target(const Instruction& instruction, size_t operand, uint64_t bytes, Access access,
                 Buffer& buffer) {
    Region*& copy = places_[instruction.numbers[operand]].copy;
    if (copy == nullptr) TRY(MakeCopy(bytes, copy));
    return request_.pager.Find(request_, *copy, access, buffer);
  }

  // The loaded register itself, whether or not it has a working copy.
  Outcome Loaded(wire::RegisterType type, const Instruction& instruction, size_t operand, Register*& loaded) {
    Register*& found = places_[instruction.numbers[operand]].loaded;
    TRY(request_.registers.FindOnce(
        {type, program_.key_id, static_cast<uint32_t>(instruction.operands[operand])}, found));
    loaded = found;
    return {};
  }

 private:
  // Each is null until the run first needs it.
  struct Place {
    Register* loaded = nullptr;
    Region* copy = nullptr;
  };

  [[gnu::noinline]] Outcome MakeCopy(uint64_t bytes, Region*& copy) {
    copy = &copies_.emplace_back();
    return request_.pager.Map(request_, Area::kPaged, bytes, "a working copy", *copy);
  }

  Request& request_;
  const Program& program_;
  std::vector<Place> places_;  // By the register's number.
  // In the paged area, and in the order in which they were made, so that freeing them leaves few gaps.
  std::vector<Region> copies_;
};

}  // namespace torusdrive::firmware
