#include "systemc/firmware/validate.h"

#include <algorithm>
#include <cstring>
#include <vector>

#include "systemc/firmware/inputs.h"

namespace torusdrive::firmware {
namespace {

using wire::RegisterType;

// What is known of a register that the program names.
struct Known {
  Register* loaded = nullptr;
  // The instructions before this index are sure to find it written. A loop may never run, so what it writes
  // counts only up to its end.
  size_t written_until = 0;
};

class Validator {
 public:
  Validator(const Registers& registers, const Program& program, const Columns& columns, const Register& bkntt,
            Needs& needs)
      : registers_(registers),
        program_(program),
        bkntt_(bkntt),
        shape_(ShapeOf(bkntt.descriptor.key_set)),
        inputs_(program, &columns, shape_.SampleBytes()),
        needs_(needs),
        known_(program.registers) {}

  Outcome Begin() {
    needs_.shape = shape_;
    needs_.bkntt = bkntt_.address();
    TRY(inputs_.CheckTag(bkntt_));
    TRY(FindKey(wire::kKskId, bkntt_, needs_.ksk));
    return inputs_.CheckTag(*program_.source);
  }

  Outcome Visit(size_t index) {
    const Instruction& instruction = program_.instructions[index];
    const auto& roles = instruction.kind->roles;
    const Operands& operands = instruction.operands;
    if (instruction.Is(Op::kCircuitBootstrap) && needs_.private_key == 0) {
      REQUIRE(shape_.HasCircuitBootstrap(), Status::kUnsupportedKeySet,
              "Key set {} has no circuit bootstrapping.", program_.key_id);
      TRY(FindKey(wire::kPrvKskNttId, bkntt_, needs_.private_key));
    }
    if (instruction.Is(Op::kPacked) || instruction.Is(Op::kUnpack) || instruction.Is(Op::kPack))
      TRY(FindCompressionKeys());
    if (instruction.Is(Op::kPacked)) TRY(inputs_.Declare(operands[0], operands[1], needs_.compression));
    REQUIRE(shape_.IsWide() || !instruction.Is(Op::kBlindRotate), Status::kUnsupportedKeySet,
            "Key set {} is not on the 64-bit torus.", program_.key_id);
    REQUIRE(!instruction.Is(Op::kExtract) || operands[1] < shape_.N, Status::kSizeMismatch,
            "Key set {} has no coefficient {}.", program_.key_id, operands[1]);
    for (size_t i = 0; i < roles.size() && roles[i] != Role::kNone; ++i) TRY(CheckRead(index, i));
    // Only now, since `move n, n` reads before it writes.
    for (size_t i = 0; i < roles.size(); ++i) {
      if (wire::Writes(roles[i])) Write(known_[instruction.numbers[i]]);
    }
    TRY(inputs_.Follow(index));
    if (instruction.Is(Op::kEmit) || instruction.Is(Op::kPack)) needs_.emitted += inputs_.repeats();
    if (instruction.Is(Op::kWhile)) scope_end_ = instruction.partner;
    if (instruction.Is(Op::kEnd)) scope_end_ = SIZE_MAX;
    return {};
  }

  void Finish() { needs_.columns = inputs_.NamedColumns(); }

 private:
  // It must have the key set of `partner`.
  Outcome FindKey(uint32_t id, const Register& partner, Address& address) {
    const RegisterName name(RegisterType::kKey, program_.key_id, id);
    Register* key = nullptr;
    TRY(registers_.Find(name, key));
    REQUIRE(std::memcmp(&partner.descriptor.key_set, &key->descriptor.key_set, sizeof(wire::KeySet)) == 0,
            Status::kKeyMismatch, "The keys {} and {} were made for different parameters.",
            &partner == &bkntt_ ? "BKNTT" : "UnpackNTT", name.Words());
    address = key->address();
    return inputs_.CheckTag(*key);
  }

  Outcome FindCompressionKeys() {
    if (needs_.unpack_key != 0) return {};
    Register* key = nullptr;
    TRY(registers_.Find({RegisterType::kKey, program_.key_id, wire::kUnpackNttId}, key));
    const Shape shape = ShapeOf(key->descriptor.key_set);
    REQUIRE(shape_.IsWide() && shape.k == shape_.k && shape.N == shape_.N, Status::kKeyMismatch,
            "BKNTT and UnpackNTT of key set {} differ in their torus, k or N.", program_.key_id);
    needs_.compression = shape;
    needs_.unpack_key = key->address();
    TRY(inputs_.CheckTag(*key));
    return FindKey(wire::kPackKskId, *key, needs_.pack_key);
  }

  Outcome CheckRead(size_t index, size_t operand) {
    const Instruction& instruction = program_.instructions[index];
    const Role role = instruction.kind->roles[operand];
    if (!IsTable(role) && !wire::Reads(role)) return {};
    Known& known = known_[instruction.numbers[operand]];
    if (index < known.written_until) return {};

    const RegisterName name(IsTable(role) ? RegisterType::kTestVector : RegisterName::kSample,
                            program_.key_id, static_cast<uint32_t>(instruction.operands[operand]));
    const uint64_t bytes = role == Role::kTestVector ? shape_.RingBytes()
                           : role == Role::kTable    ? shape_.TableBytes(instruction.operands[2])
                                                     : shape_.SampleBytes();
    TRY(registers_.FindOnce(name, known.loaded));
    const uint64_t size = known.loaded->descriptor.total_size;
    REQUIRE(size == bytes, Status::kSizeMismatch, "The size of {} is {} bytes, but its keys need {}.",
            name.Words(), size, bytes);
    return inputs_.CheckTag(*known.loaded);
  }

  void Write(Known& known) {
    if (known.written_until == 0) ++needs_.written;
    known.written_until = std::max(known.written_until, scope_end_);
  }

  const Registers& registers_;
  const Program& program_;
  const Register& bkntt_;
  const Shape shape_;
  Inputs inputs_;
  Needs& needs_;
  std::vector<Known> known_;     // By the register's number.
  size_t scope_end_ = SIZE_MAX;  // In a loop, the index of its end.
};

}  // namespace

Outcome Validate(Job& job, const Registers& registers, const Program& program, const Columns& columns,
                 Needs& needs) {
  Register* bkntt = nullptr;
  TRY(registers.Find({RegisterType::kKey, program.key_id, wire::kBknttId}, bkntt));
  // Each column that the program names takes a node in a map and another in a set.
  constexpr uint64_t kHeapForEachColumn = 32 * sizeof(void*);
  TRY(job.hardware.ExpectHeap(uint64_t{program.registers} * sizeof(Known) +
                                  std::min(columns.size(), program.instructions.size()) * kHeapForEachColumn,
                              program.name));
  Validator validator(registers, program, columns, *bkntt, needs);
  TRY(validator.Begin());
  TRY(VisitEach(job, program, [&](size_t index) { return validator.Visit(index); }));
  validator.Finish();
  return {};
}

}  // namespace torusdrive::firmware
