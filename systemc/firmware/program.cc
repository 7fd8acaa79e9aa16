#include "systemc/firmware/program.h"

#include <algorithm>
#include <cstring>
#include <optional>

#include "systemc/firmware/numbering.h"

namespace torusdrive::firmware {
namespace {

// A program's bytes, in whole words. An instruction is a word of header and a word for each operand.
struct Code {
  wire::InstructionHeader HeaderAt(size_t word) const {
    wire::InstructionHeader header;
    std::memcpy(&header, &words[word], sizeof(header));
    return header;
  }

  // Goes by the headers' lengths. The decoder refuses a wrong length, so it never takes more instructions
  // than this.
  size_t CountInstructions() const {
    size_t count = 0;
    for (size_t word = 0; word < words.size(); ++count)
      word += std::max<size_t>(HeaderAt(word).length / sizeof(uint64_t), 1);
    return count;
  }

  size_t bytes;
  std::vector<uint64_t> words;
};

// Takes a program's instructions in order, and checks each, and how they fit together.
class Decoder {
 public:
  Decoder(Program& program, const Hardware& hardware, size_t operands)
      : program_(program), hardware_(hardware), numbering_(operands) {}

  Outcome Decode(const Code& code) {
    for (size_t offset = 0; offset < code.bytes;) TRY(DecodeOne(code, offset));
    program_.registers = numbering_.size();
    return {};
  }

 private:
  // What held before the open loop.
  struct Loop {
    size_t start;
    int64_t depth;
    uint32_t selectors;
    bool advances = false;
  };

  // A fault in the instruction that would come next.
  template <typename... Args>
  [[gnu::cold, gnu::noinline]] Outcome Refuse(Status status, std::string_view why,
                                              const Args&... args) const {
    return Fault(status, "Instruction {} of {} {}.", program_.instructions.size(), program_.name,
                 Text(why, args...));
  }

  // Keeps the first fault, and says whether there is none.
  template <typename... Args>
  bool Require(bool holds, std::string_view otherwise, const Args&... args) {
    if (!holds && outcome_.ok()) outcome_ = Refuse(Status::kBadProgram, otherwise, args...);
    return outcome_.ok();
  }

  Outcome DecodeOne(const Code& code, size_t& offset) {
    Instruction instruction{};
    const size_t left = code.bytes - offset;
    if (!Require(left >= sizeof(wire::InstructionHeader), "is cut off after {} bytes", left)) return outcome_;
    const size_t word = offset / sizeof(uint64_t);
    const wire::InstructionHeader header = code.HeaderAt(word);
    instruction.kind = wire::FindInstruction(header.opcode);
    if (instruction.kind == nullptr || !hardware_.Lists(header.opcode)) {
      return Refuse(Status::kUnknownInstruction, "has opcode {}, which board {} does not list",
                    static_cast<unsigned>(header.opcode), hardware_.BoardName());
    }

    const auto& roles = instruction.kind->roles;
    const size_t operands = roles.size() - std::count(roles.begin(), roles.end(), Role::kNone);
    const size_t length = sizeof(header) + operands * sizeof(uint64_t);
    Require(header.length == length, "has length {}, but {} has {}", header.length, instruction.kind->name,
            length);
    Require(header.reserved == 0, "has {} in a reserved field", Hex{header.reserved});
    if (!Require(left >= length, "is cut off after {} bytes", left)) return outcome_;

    for (size_t i = 0; i < operands; ++i) {
      const uint64_t operand = instruction.operands[i] = code.words[word + 1 + i];
      if (wire::IsImmediate(roles[i])) continue;
      Require(operand <= UINT32_MAX, "names {} {}, which is not below 2^32",
              roles[i] == Role::kColumn ? "column" : "register", operand);
      if (roles[i] != Role::kColumn)
        instruction.numbers[i] = numbering_.NumberOf(static_cast<uint32_t>(operand), IsTable(roles[i]));
    }
    offset += length;
    if (outcome_.ok()) Append(instruction, code.bytes - offset);
    return outcome_;
  }

  void Append(Instruction& instruction, size_t bytes_after) {
    FollowScheme(instruction);
    FollowStack(instruction);
    FollowLoop(instruction);
    FollowSelectors(instruction);
    FollowAccumulator(instruction);
    FollowPacks(instruction);
    const bool ends = instruction.Is(Op::kReturn) || instruction.Is(Op::kStop);
    Require(!ends || bytes_after == 0, "is a {}, but {} bytes follow it", instruction.kind->name,
            bytes_after);
    Require(ends || bytes_after > 0, "is the last, but is not a return or a stop");
    if (ends && loop_) Require(false, "is the last, but the while at {} has no end", loop_->start);
    program_.beyond_table_4 |= instruction.kind->opcode > Op::kHomIntMult;
    program_.instructions.push_back(instruction);
  }

  void FollowScheme(const Instruction& instruction) {
    const wire::InstructionKind& kind = *instruction.kind;
    if (instruction.Is(Op::kRing)) {
      Require(program_.moduli++ == program_.instructions.size(), "is a ring, but those must come first");
    } else if (program_.moduli == 0) {
      Require(kind.in_tfhe_programs, "is {}, but the program does not start with a ring", kind.name);
    } else {
      Require(kind.in_ring_programs, "is {}, which a ring program cannot have", kind.name);
    }
  }

  void FollowStack(const Instruction& instruction) {
    if (!outcome_.ok()) return;
    depth_ += instruction.kind->stack_change;
    const uint32_t deepest = hardware_.board().stack_depth;
    if (depth_ < 0) outcome_ = Refuse(Status::kStackUnderflow, "pops an empty stack");
    if (depth_ > deepest)
      outcome_ = Refuse(Status::kStackOverflow, "pushes onto a full stack of {} samples", deepest);
    program_.deepest_stack = std::max<uint64_t>(program_.deepest_stack, depth_);
  }

  void FollowLoop(Instruction& instruction) {
    const Operands& operands = instruction.operands;
    if (instruction.Is(Op::kWhile)) {
      Require(!loop_, "is a while inside a loop, but loops do not nest");
      Require(operands[1] != 0 && operands[1] <= UINT32_MAX, "waits for {} samples, outside 1 to 2^32 - 1",
              operands[1]);
      loop_ = Loop{program_.instructions.size(), depth_, selectors_};
    } else if (!loop_) {
      Require(!instruction.Is(Op::kEnd), "is an end with no while");
    } else if (instruction.Fetches(program_.instructions[loop_->start].operands[0]) > 0) {
      loop_->advances = true;
    } else if (instruction.Is(Op::kEnd)) {
      const Loop loop = *loop_;
      Instruction& start = program_.instructions[loop.start];
      Require(loop.advances, "ends a loop that never fetches from its column {}", start.operands[0]);
      Require(depth_ == loop.depth, "ends a loop that takes the stack from {} samples to {}", loop.depth,
              depth_);
      start.partner = program_.instructions.size();
      instruction.partner = loop.start;
      selectors_ = loop.selectors;
      loop_.reset();
    }
  }

  void FollowAccumulator(const Instruction& instruction) {
    if (instruction.Is(Op::kWhile) || instruction.Is(Op::kEnd)) rotated_ = false;
    if (instruction.Is(Op::kBlindRotate)) program_.rotates = rotated_ = true;
    Require(rotated_ || !instruction.Is(Op::kExtract),
            "is an extract with no blindrotate since the start or the last while or end");
  }

  void FollowPacks(const Instruction& instruction) {
    if (instruction.Is(Op::kPacked)) {
      const uint64_t count = instruction.operands[1];
      Require(!loop_, "is a packed inside a loop");
      Require(count != 0 && count <= uint64_t{1} << 40, "declares {} samples, outside 1 to 2^40", count);
    }
    program_.packs |= instruction.Is(Op::kPack);
    emits_ |= instruction.Is(Op::kEmit) || instruction.Is(Op::kReturn);
    Require(!program_.packs || !emits_, "would mix packs and whole samples in the result");
  }

  void FollowSelectors(const Instruction& instruction) {
    if (instruction.Is(Op::kCircuitBootstrap)) {
      const uint64_t first = instruction.operands[2], count = instruction.operands[3];
      Require(count >= 1 && count <= wire::kMaxSelectorsAtOnce, "makes {} selectors, outside 1 to {}", count,
              wire::kMaxSelectorsAtOnce);
      if (!Require(first <= wire::kMaxSelectors - count,
                   "makes {} selectors from number {}, but the last is {}", count, first,
                   wire::kMaxSelectors - 1)) {
        return;
      }
      selectors_ |= SelectorsOf(instruction);
      program_.selectors = std::max(program_.selectors, first + count);
    } else if (instruction.Is(Op::kLookup)) {
      const uint64_t bits = instruction.operands[2];
      Require(bits >= 1 && bits <= wire::kMaxSelectors, "looks up {} bits, outside 1 to {}", bits,
              wire::kMaxSelectors);
      const unsigned unwritten = __builtin_ctz(~selectors_);
      Require(bits <= unwritten, "reads selector {}, which no circuitbootstrap is sure to have made",
              unwritten);
      program_.widest_lookup = std::max(program_.widest_lookup, bits);
    }
  }

  Program& program_;
  const Hardware& hardware_;
  Numbering numbering_;
  Outcome outcome_;
  int64_t depth_ = 0;
  uint32_t selectors_ = 0;  // A bit for each that has been written.
  bool rotated_ = false;    // Whether the accumulator has been.
  bool emits_ = false;
  std::optional<Loop> loop_;
};

}  // namespace

Outcome FetchProgram(Job& job, const Registers& registers, Program& program) {
  const RegisterName name(wire::RegisterType::kProgram, job.command.cdw3, job.command.cdw2);
  Register* source = nullptr;
  TRY(registers.Find(name, source));
  program.name = name.Words();
  program.key_id = name.key_id;
  program.source = source;

  const uint64_t size = source->descriptor.total_size;
  TRY(job.hardware.ExpectHeap(size, program.name));
  Code code{static_cast<size_t>(size), std::vector<uint64_t>(DivideUp<size_t>(size, sizeof(uint64_t)))};
  TRY(job.Move({source->address(), hal::Local(code.words.data()), RoundUp(size, sizeof(uint32_t))}));

  const size_t instructions = code.CountInstructions();
  const size_t operands = code.words.size() - instructions;
  TRY(job.hardware.ExpectHeap(uint64_t{instructions} * sizeof(Instruction) + Numbering::HeapBytes(operands),
                              program.name));
  program.instructions.reserve(instructions);
  Outcome decoded = Decoder(program, job.hardware, operands).Decode(code);
  job.Note(hal::Work::kCheckInstruction, program.instructions.size());
  return decoded;
}

}  // namespace torusdrive::firmware
