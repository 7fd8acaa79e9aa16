#include "systemc/engine/firmware/survey.h"

#include <cstring>
#include <utility>
#include <vector>

#include "systemc/engine/firmware/inputs.h"
#include "systemc/engine/parameters.h"

namespace torusdrive::engine {
namespace {

using wire::RegisterType;
using wire::Status;
using Op = wire::Instruction;

class Surveyor {
 public:
  Surveyor(Job& job, const RegisterName& name, const Program& program, const Columns& columns)
      : job_(job),
        key_id_(name.key_id),
        program_(program),
        bkntt_(job.Find({RegisterType::kKey, key_id_, wire::kBknttId})),
        parameters_(bkntt_.descriptor.key_set),
        inputs_(program, columns, parameters_.SampleBytes()) {
    needs_.keys.bkntt = &bkntt_;
    inputs_.CheckTag(bkntt_);
    needs_.keys.ksk = &OtherKey(wire::kKskId);
    inputs_.CheckTag(job.Find(name));
  }

  void Visit(size_t index) {
    const Instruction& instruction = program_.instructions[index];
    const auto& roles = instruction.kind->roles;
    const Operands& operands = instruction.operands;
    if (instruction.Is(Op::kCircuitBootstrap) && needs_.keys.private_key == nullptr) FindPrivateKey();
    for (size_t i = 0; i < kMaxOperands; ++i) CheckRead(roles[i], operands[i], operands);
    // Only now, since `move n, n` reads before it writes.
    for (size_t i = 0; i < kMaxOperands; ++i) {
      if (roles[i] == Role::kTarget || roles[i] == Role::kSourceAndTarget) Write(operands[i]);
    }
    inputs_.Follow(index);
    if (instruction.Is(Op::kEmit)) needs_.emitted += inputs_.repeats();
    if (instruction.Is(Op::kWhile)) lately_written_.clear();
    if (instruction.Is(Op::kEnd)) {
      for (const uint64_t id : lately_written_) surely_written_.erase(id);
    }
  }

  Needs Finish() {
    needs_.columns = inputs_.NamedColumns();
    return std::move(needs_);
  }

 private:
  const Register& OtherKey(uint32_t id) {
    const RegisterName name(RegisterType::kKey, key_id_, id);
    const Register& key = job_.Find(name);
    if (std::memcmp(&needs_.keys.bkntt->descriptor.key_set, &key.descriptor.key_set, sizeof(wire::KeySet)) !=
        0) {
      throw Fault(Status::kKeyMismatch, "BKNTT and {} were made for different parameters.", name.Text());
    }
    inputs_.CheckTag(key);
    return key;
  }

  void FindPrivateKey() {
    if (!parameters_.HasCircuitBootstrap()) {
      throw Fault(Status::kUnsupportedKeySet, "Key set {} has no circuit bootstrapping.", key_id_);
    }
    needs_.keys.private_key = &OtherKey(wire::kPrvKskNttId);
  }

  void CheckRead(Role role, uint64_t id, const Operands& operands) {
    if (role == Role::kTestVector) CheckRegister(RegisterType::kTestVector, id, parameters_.RingBytes());
    if (role == Role::kTable)
      CheckRegister(RegisterType::kTestVector, id, parameters_.TableBytes(operands[2]));
    if ((role == Role::kSource || role == Role::kSourceAndTarget) && surely_written_.count(id) == 0) {
      CheckRegister(RegisterName::kSample, id, parameters_.SampleBytes());
    }
  }

  void CheckRegister(RegisterType type, uint64_t id, uint64_t bytes) {
    const RegisterName name(type, key_id_, static_cast<uint32_t>(id));
    const Register& read = job_.Find(name);
    if (read.descriptor.total_size != bytes) {
      throw Fault(Status::kSizeMismatch, "The size of {} is {} bytes, but its keys need {}.", name.Text(),
                  read.descriptor.total_size, bytes);
    }
    inputs_.CheckTag(read);
  }

  void Write(uint64_t id) {
    needs_.written.insert(id);
    if (surely_written_.insert(id).second) lately_written_.push_back(id);
  }

  Job& job_;
  uint32_t key_id_;
  const Program& program_;
  Register& bkntt_;
  Parameters parameters_;
  Inputs inputs_;
  Needs needs_;
  std::set<uint64_t> surely_written_;
  std::vector<uint64_t> lately_written_;  // Those of them that are new since the last `while`.
};

}  // namespace

Needs Survey(Job& job, const RegisterName& name, const Program& program, const Columns& columns) {
  Surveyor surveyor(job, name, program, columns);
  VisitEach(job, program, [&](size_t index) { surveyor.Visit(index); });
  return surveyor.Finish();
}

}  // namespace torusdrive::engine
