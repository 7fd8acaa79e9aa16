// What validation knows of a program's inputs: their secret key, and how far each column has been read.
#pragma once

#include <map>
#include <set>

#include "systemc/firmware/columns.h"
#include "systemc/firmware/program.h"

namespace torusdrive::firmware {

// Its calls give the fault that the command would get.
class Inputs {
 public:
  // Without columns, the program is only being priced, so any column will do.
  Inputs(const Program& program, const Columns* columns, uint64_t sample_bytes)
      : program_(program), columns_(columns), sample_bytes_(sample_bytes) {}

  Outcome CheckTag(const Register& read);
  // Takes in the instruction's column, and its fetch or its end of a loop.
  Outcome Follow(size_t index);

  // Takes in a `packed`, for compression keys of this shape.
  Outcome Declare(uint64_t column, uint64_t samples, const Shape& compression);
  // How often the present instruction runs.
  uint64_t repeats() const { return repeats_; }
  std::set<uint64_t> NamedColumns() const;

 private:
  struct Samples {
    uint64_t all, left;
  };

  template <typename Name>
  Outcome CheckTag(uint64_t tag, const Name& name);
  Outcome Meet(uint64_t column);
  Outcome CheckPresent(uint64_t number);
  Outcome EnterLoop(size_t index);

  const Program& program_;
  const Columns* columns_;
  uint64_t sample_bytes_;
  uint64_t tag_ = 0;
  Text tagged_;                          // The first thing read that has a key tag.
  std::map<uint64_t, Samples> samples_;  // By column.
  uint64_t repeats_ = 1;
};

// Calls visit(index) for each instruction, and adds the instruction to the sentence of a fault.
template <typename Visit>
Outcome VisitEach(Job& job, const Program& program, const Visit& visit) {
  for (size_t index = 0; index < program.instructions.size(); ++index) {
    TRY(job.Check());
    const Outcome visited = visit(index);
    REQUIRE(visited.ok(), visited.status(), "Instruction {} ({}) of {} cannot run: {}", index,
            program.instructions[index].kind->name, program.name, visited.sentence().Clause());
  }
  return {};
}

}  // namespace torusdrive::firmware
