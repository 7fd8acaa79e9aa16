// What a survey knows of a program's inputs: their secret key, and how far each column has been read.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>

#include "systemc/engine/firmware/columns.h"
#include "systemc/engine/firmware/program.h"

namespace torusdrive::engine {

// Its calls throw the fault that the command would get.
class Inputs {
 public:
  Inputs(const Program& program, const Columns& columns, uint64_t sample_bytes)
      : program_(program), columns_(columns), sample_bytes_(sample_bytes) {}

  void CheckTag(const Register& read);
  // Takes in the instruction's column, and its fetch or its end of a loop.
  void Follow(size_t index);

  // How often the present instruction runs.
  uint64_t repeats() const { return repeats_; }
  std::set<uint64_t> NamedColumns() const;

 private:
  template <typename Name>
  void CheckTag(uint64_t tag, const Name& name);
  uint64_t& SamplesLeft(uint64_t column);
  void EnterLoop(size_t index);

  const Program& program_;
  const Columns& columns_;
  uint64_t sample_bytes_;
  uint64_t tag_ = 0;
  std::string tagged_;                 // The first thing read that has a key tag.
  std::map<uint64_t, uint64_t> left_;  // Samples, by column.
  uint64_t repeats_ = 1;
};

// Calls visit(index) for each instruction, and adds the instruction to the message of a fault.
template <typename Visit>
void VisitEach(const Job& job, const Program& program, const Visit& visit) {
  for (size_t index = 0; index < program.instructions.size(); ++index) {
    job.CheckCancelled();
    try {
      visit(index);
    } catch (const Fault& fault) {
      throw Fault(fault.status(), "Instruction {} ({}) of {} cannot run: {}", index,
                  program.instructions[index].kind->name, program.name, fault.Clause());
    }
  }
}

}  // namespace torusdrive::engine
