#include "systemc/engine/firmware/survey.h"

#include <cstring>
#include <map>
#include <utility>
#include <vector>

#include "systemc/engine/parameters.h"

namespace torusdrive::engine {
namespace {

using wire::RegisterType;
using wire::Status;
using Op = wire::Instruction;

class Surveyor {
 public:
  Surveyor(Job& job, const RegisterName& name, const Program& program, const Columns& columns)
      : job_(job), key_id_(name.key_id), program_(program), columns_(columns) {
    needs.keys.bkntt = &job.Find({RegisterType::kKey, key_id_, wire::kBknttId});
    parameters_ = Parameters(needs.keys.bkntt->descriptor.key_set);
    CheckTag(*needs.keys.bkntt);
    needs.keys.ksk = &OtherKey(wire::kKskId);
    CheckTag(job.Find(name));
  }

  void Visit(size_t index) {
    const Instruction& instruction = program_.instructions[index];
    const auto& roles = instruction.kind->roles;
    const Operands& operands = instruction.operands;
    if (instruction.Is(Op::kCircuitBootstrap) && needs.keys.private_key == nullptr) FindPrivateKey();
    for (size_t i = 0; i < kMaxOperands; ++i) CheckRead(roles[i], operands[i], operands);
    // Only now, since `move n, n` reads before it writes.
    for (size_t i = 0; i < kMaxOperands; ++i) {
      if (roles[i] == Role::kTarget || roles[i] == Role::kSourceAndTarget) Write(operands[i]);
    }
    if (instruction.Is(Op::kEmit)) needs.emitted += repeats_;
    if (instruction.Is(Op::kFetch)) Fetch(operands[1]);
    if (instruction.Is(Op::kWhile)) EnterLoop(index);
    if (instruction.Is(Op::kEnd)) LeaveLoop();
  }

  Needs needs;

 private:
  const Register& OtherKey(uint32_t id) {
    const RegisterName name(RegisterType::kKey, key_id_, id);
    const Register& key = job_.Find(name);
    if (std::memcmp(&needs.keys.bkntt->descriptor.key_set, &key.descriptor.key_set, sizeof(wire::KeySet)) !=
        0) {
      throw Fault(Status::kKeyMismatch, "BKNTT and {} were made for different parameters.", name.Text());
    }
    CheckTag(key);
    return key;
  }

  void FindPrivateKey() {
    if (!parameters_.HasCircuitBootstrap()) {
      throw Fault(Status::kUnsupportedKeySet, "Key set {} has no circuit bootstrapping.", key_id_);
    }
    needs.keys.private_key = &OtherKey(wire::kPrvKskNttId);
  }

  void CheckRead(Role role, uint64_t id, const Operands& operands) {
    if (role == Role::kTestVector) CheckRegister(RegisterType::kTestVector, id, parameters_.RingBytes());
    if (role == Role::kTable)
      CheckRegister(RegisterType::kTestVector, id, parameters_.TableBytes(operands[2]));
    if (role == Role::kColumn && needs.columns.insert(id).second) CheckColumn(id);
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
    CheckTag(read);
  }

  void CheckColumn(uint64_t number) {
    if (number >= columns_.size()) {
      throw Fault(Status::kMissingRegister,
                  "There is no column {}: the command has {}, and only a scan has any.", number,
                  columns_.size());
    }
    const Column& column = columns_[number];
    if (column.bytes % parameters_.SampleBytes() != 0) {
      throw Fault(Status::kSizeMismatch,
                  "The size of column {} is {} bytes, which is not whole samples of {}.", number,
                  column.bytes, parameters_.SampleBytes());
    }
    CheckTag(column.key_tag, [&] { return fmt::format("column {}", number); });
    left_[number] = column.bytes / parameters_.SampleBytes();
  }

  void CheckTag(const Register& read) {
    CheckTag(read.descriptor.key_tag, [&] { return RegisterName(read.descriptor).Text(); });
  }

  template <typename Name>
  void CheckTag(uint64_t tag, const Name& name) {
    if (tag == 0 || tag == tag_) return;
    if (tag_ != 0) {
      throw Fault(Status::kKeyMismatch,
                  "The secret key behind {} (tag {:#x}) is not that behind {} (tag {:#x}).", name(), tag,
                  tagged_, tag_);
    }
    tag_ = tag;
    tagged_ = name();
  }

  void Write(uint64_t id) {
    needs.written.insert(id);
    if (surely_written_.insert(id).second) lately_written_.push_back(id);
  }

  void Fetch(uint64_t column) {
    uint64_t& left = left_.at(column);
    if (left < repeats_) {
      throw Fault(Status::kSizeMismatch, "It would fetch past the end of column {}, which has {} samples.",
                  column, columns_[column].bytes / parameters_.SampleBytes());
    }
    left -= repeats_;
  }

  // A column has under 2^40 samples and a program under 2^21 instructions, so no count overflows.
  void EnterLoop(size_t index) {
    const Instruction& loop = program_.instructions[index];
    const uint64_t column = loop.operands[0], least = loop.operands[1], left = left_.at(column);
    uint64_t fetches = 0;
    for (size_t i = index; i < loop.partner; ++i) {
      fetches += program_.instructions[i].Is(Op::kFetch) && program_.instructions[i].operands[1] == column;
    }
    repeats_ = left < least ? 0 : (left - least) / std::max<uint64_t>(fetches, 1) + 1;
    lately_written_.clear();
  }

  void LeaveLoop() {
    for (const uint64_t id : lately_written_) surely_written_.erase(id);
    repeats_ = 1;
  }

  Job& job_;
  uint32_t key_id_;
  const Program& program_;
  const Columns& columns_;
  Parameters parameters_;
  uint64_t tag_ = 0;
  std::string tagged_;  // The first thing read that has a key tag.
  std::set<uint64_t> surely_written_;
  std::vector<uint64_t> lately_written_;  // Those of them that are new since the last `while`.
  std::map<uint64_t, uint64_t> left_;     // Samples, by column.
  uint64_t repeats_ = 1;                  // How often the present instruction runs.
};

}  // namespace

Needs Survey(Job& job, const RegisterName& name, const Program& program, const Columns& columns) {
  Surveyor surveyor(job, name, program, columns);
  for (size_t index = 0; index < program.instructions.size(); ++index) {
    job.CheckCancelled();
    try {
      surveyor.Visit(index);
    } catch (const Fault& fault) {
      throw Fault(fault.status(), "Instruction {} ({}) of {} cannot run: {}", index,
                  program.instructions[index].kind->name, program.name, fault.Clause());
    }
  }
  return std::move(surveyor.needs);
}

}  // namespace torusdrive::engine
