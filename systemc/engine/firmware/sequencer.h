// Takes a program through its instructions, loops and all.
#pragma once

#include <map>
#include <set>

#include "systemc/engine/firmware/columns.h"
#include "systemc/engine/firmware/program.h"

namespace torusdrive::engine {

class Sequencer {
 public:
  // The program must outlive it.
  Sequencer(Job& job, const Program& program) : job_(job), program_(program) {}

  // Readies the columns of these numbers, which must outlive it. Throws Out of Memory.
  void Open(const Columns& columns, const std::set<uint64_t>& numbers, uint64_t sample_bytes) {
    for (const uint64_t number : numbers)
      streams_.try_emplace(number, job_, columns[number], number, sample_bytes);
  }

  template <typename Execute>
  void Run(const Execute& execute) {
    ++job_.tally.programs;
    job_.StartRun();
    while (present_ < program_.instructions.size()) {
      job_.CheckCancelled();
      const Instruction& instruction = program_.instructions[present_];
      const Cycles start = job_.now();
      try {
        execute(instruction);
      } catch (...) {
        CountTime(instruction, start);
        throw;
      }
      CountTime(instruction, start);
      ++job_.tally.instructions;
      present_ = NextAfter(instruction);
    }
    for (auto& [number, stream] : streams_) stream.Finish();
  }

  // An index of the program.
  size_t present() const { return present_; }
  ColumnStream& Stream(uint64_t column) { return streams_.at(column); }

 private:
  void CountTime(const Instruction& instruction, Cycles start) {
    job_.Note(Track::kInstructions, instruction.kind->name, start, job_.now() - start);
    job_.tally.instruction_cycles += job_.now() - start;
  }

  size_t NextAfter(const Instruction& instruction) {
    if (instruction.Is(wire::Instruction::kEnd)) return instruction.partner;
    const Operands& operands = instruction.operands;
    const bool leaves =
        instruction.Is(wire::Instruction::kWhile) && Stream(operands[0]).samples_left() < operands[1];
    return (leaves ? instruction.partner : present_) + 1;
  }

  Job& job_;
  const Program& program_;
  size_t present_ = 0;
  std::map<uint64_t, ColumnStream> streams_;
};

}  // namespace torusdrive::engine
