// Takes a program through its instructions, loops and all.
#pragma once

#include <map>
#include <set>

#include "systemc/firmware/columns.h"
#include "systemc/firmware/program.h"
#include "systemc/firmware/request.h"

namespace torusdrive::firmware {

class Sequencer {
 public:
  // The program must outlive it.
  Sequencer(Request& request, const Program& program) : request_(request), program_(program) {}

  // Readies the columns of these numbers, which must outlive it.
  Outcome Open(const Columns& columns, const std::set<uint64_t>& numbers, uint64_t sample_bytes) {
    sample_bytes_ = sample_bytes;
    for (const uint64_t number : numbers)
      TRY(streams_.try_emplace(number, request_, columns[number]).first->second.Open(request_.pager, number));
    return {};
  }

  // Calls execute(index) for each instruction in its turn, with the request labelled for that instruction.
  template <typename Execute>
  Outcome Run(const Execute& execute) {
    ++request_.completion.programs;
    request_.Note(hal::Work::kStartRun);
    const hal::Label outside = request_.label;
    Outcome outcome;
    for (size_t index = 0; outcome.ok() && index < program_.instructions.size(); index = NextAfter(index)) {
      request_.label.opcode = program_.instructions[index].kind->opcode;
      if (++request_.label.instruction == 0) request_.label.instruction = 1;
      outcome = request_.Check();
      if (outcome.ok()) outcome = execute(index);
    }
    request_.label = outside;
    TRY(outcome);
    for (auto& [number, stream] : streams_) TRY(stream.Finish());
    return {};
  }

  ColumnStream& Stream(uint64_t column) { return streams_.find(column)->second; }

 private:
  uint64_t SamplesLeft(const ColumnStream& stream) const {
    return stream.packs ? stream.packs->samples - stream.packs->fetched : stream.bytes_left() / sample_bytes_;
  }

  size_t NextAfter(size_t index) {
    const Instruction& instruction = program_.instructions[index];
    if (instruction.Is(Op::kEnd)) return instruction.partner;
    const Operands& operands = instruction.operands;
    const bool leaves = instruction.Is(Op::kWhile) && SamplesLeft(Stream(operands[0])) < operands[1];
    return (leaves ? instruction.partner : index) + 1;
  }

  Request& request_;
  const Program& program_;
  uint64_t sample_bytes_ = 1;
  std::map<uint64_t, ColumnStream> streams_;
};

}  // namespace torusdrive::firmware
