#include "systemc/firmware/validate.h"

#include <cstring>
#include <vector>

#include "systemc/firmware/inputs.h"

namespace torusdrive::firmware {
namespace {

using wire::RegisterType;

class Validator {
 public:
  Validator(const Registers& registers, const Program& program, const Columns& columns, const Register& bkntt,
            Needs& needs)
      : registers_(registers),
        program_(program),
        bkntt_(bkntt),
        shape_(ShapeOf(bkntt.descriptor.key_set)),
        inputs_(program, &columns, shape_.SampleBytes()),
        needs_(needs) {}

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
    for (size_t i = 0; i < roles.size(); ++i) TRY(CheckRead(roles[i], operands[i], operands));
    // Only now, since `move n, n` reads before it writes.
    for (size_t i = 0; i < roles.size(); ++i) {
      if (wire::Writes(roles[i])) Write(operands[i]);
    }
    TRY(inputs_.Follow(index));
    if (instruction.Is(Op::kEmit) || instruction.Is(Op::kPack)) needs_.emitted += inputs_.repeats();
    if (instruction.Is(Op::kWhile)) lately_written_.clear();
    if (instruction.Is(Op::kEnd)) {
      for (const uint64_t id : lately_written_) surely_written_.erase(id);
    }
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

  Outcome CheckRead(Role role, uint64_t id, const Operands& operands) {
    if (role == Role::kTestVector) return CheckRegister(RegisterType::kTestVector, id, shape_.RingBytes());
    if (role == Role::kTable)
      return CheckRegister(RegisterType::kTestVector, id, shape_.TableBytes(operands[2]));
    if (!wire::Reads(role) || surely_written_.count(id) != 0) return {};
    return CheckRegister(RegisterName::kSample, id, shape_.SampleBytes());
  }

  Outcome CheckRegister(RegisterType type, uint64_t id, uint64_t bytes) {
    const RegisterName name(type, program_.key_id, static_cast<uint32_t>(id));
    Register* read = nullptr;
    TRY(registers_.Find(name, read));
    REQUIRE(read->descriptor.total_size == bytes, Status::kSizeMismatch,
            "The size of {} is {} bytes, but its keys need {}.", name.Words(), read->descriptor.total_size,
            bytes);
    return inputs_.CheckTag(*read);
  }

  void Write(uint64_t id) {
    needs_.written.insert(id);
    if (surely_written_.insert(id).second) lately_written_.push_back(id);
  }

  const Registers& registers_;
  const Program& program_;
  const Register& bkntt_;
  const Shape shape_;
  Inputs inputs_;
  Needs& needs_;
  std::set<uint64_t> surely_written_;
  std::vector<uint64_t> lately_written_;  // Those of them that are new since the last `while`.
};

}  // namespace

Outcome Validate(Job& job, const Registers& registers, const Program& program, const Columns& columns,
                 Needs& needs) {
  Register* bkntt = nullptr;
  TRY(registers.Find({RegisterType::kKey, program.key_id, wire::kBknttId}, bkntt));
  Validator validator(registers, program, columns, *bkntt, needs);
  TRY(validator.Begin());
  TRY(VisitEach(job, program, [&](size_t index) { return validator.Visit(index); }));
  validator.Finish();
  return {};
}

}  // namespace torusdrive::firmware
