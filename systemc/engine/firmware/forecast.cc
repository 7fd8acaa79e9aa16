#include "systemc/engine/firmware/forecast.h"

#include <cstring>
#include <utility>

#include "systemc/engine/firmware/run.h"
#include "systemc/engine/firmware/store.h"
#include "systemc/kernels/operations.h"

namespace torusdrive::engine {
namespace {

using wire::Opcode;
using wire::RegisterType;
using Op = wire::Instruction;

// These bound the memory and the time that guessing takes.
constexpr uint64_t kMaxProgramBytes = 32 << 10;
constexpr uint32_t kMaxInputs = 64;

// The whole samples of one key set that commands load, by data id.
class Arrivals {
 public:
  Arrivals(Job& job, bool has_metadata, const Register& bkntt)
      : job_(job),
        has_metadata_(has_metadata),
        key_id_(bkntt.descriptor.key_id),
        bytes_(Parameters(bkntt.descriptor.key_set).SampleBytes()) {}

  // Takes in a command's inputs, and says whether it then runs a program.
  bool Take(Upcoming command) {
    const uint32_t blocks = (command.cdw12 & 0xFFFF) + 1;
    const wire::Extent extent{uint64_t{command.cdw11} << 32 | command.cdw10, blocks, 0};
    switch (command.opcode) {
      case Opcode::kRead:
        return KeepFromSsd(extent) == RegisterType::kComputeOnRead;
      case Opcode::kWrite:
        if (command.data.size() != size_t{blocks} * wire::kBlockBytes ||
            command.metadata.size() != (has_metadata_ ? size_t{blocks} * wire::kMetadataBytes : 0)) {
          return false;
        }
        return Keep(store().FromHost(extent, Place::Host(command.data.data(), command.metadata.data()))) ==
               RegisterType::kComputeOnWrite;
      case Opcode::kExecute:
        if (command.cdw14 != wire::kModeOnce) return false;
        if (command.cdw12 > std::min<size_t>(kMaxInputs, command.data.size() / sizeof(extent))) return false;
        for (size_t i = 0; i < command.cdw12; ++i) {
          wire::Extent input{};
          std::memcpy(&input, &command.data[i * sizeof(input)], sizeof(input));
          KeepFromSsd(input);
        }
        return true;
      default:
        return command.opcode == Opcode::kExecuteRead;
    }
  }

  const std::map<uint64_t, Sample>& samples() const { return samples_; }

 private:
  Store& store() { return store_ ? *store_ : store_.emplace(job_, has_metadata_); }

  // Other extents may be megabytes long, so they are not read.
  std::optional<RegisterType> KeepFromSsd(const wire::Extent& extent) {
    if (extent.blocks != DivideUp<uint64_t>(bytes_, wire::kBlockBytes)) return std::nullopt;
    return Keep(store().FromSsd(extent, nullptr));
  }

  RegisterType Keep(const Inbound& inbound) {
    const wire::Descriptor& d = inbound.descriptor;
    if (RegisterName(d).type == RegisterName::kSample && d.key_id == key_id_ && d.total_size == bytes_ &&
        d.extent_size == bytes_) {
      const uint64_t whole_blocks = RoundUp(bytes_, wire::kBlockBytes);
      Sample sample(whole_blocks);
      job_.Move(inbound.from, Place::Firmware(sample.data()), whole_blocks);
      sample.resize(bytes_);
      samples_[d.data_id] = std::move(sample);
    }
    return d.type;
  }

  Job& job_;
  bool has_metadata_;
  uint32_t key_id_;
  uint64_t bytes_;
  std::optional<Store> store_;
  std::map<uint64_t, Sample> samples_;
};

[[noreturn]] void GiveUp() { throw Fault(wire::Status::kInternalError, "The forecast cannot follow."); }

}  // namespace

Forecast::Forecast(const Register& bkntt, Program program, Samples samples)
    : key_id_(bkntt.descriptor.key_id),
      parameters_(bkntt.descriptor.key_set),
      program_(std::move(program)),
      samples_(std::move(samples)) {}

std::vector<Forecast> Forecast::OfUpcoming(const Job& job, const Command& running, const Register& bkntt) {
  if (Parameters(bkntt.descriptor.key_set).IsWide()) return {};
  Job scratch = job.Scratch();
  Arrivals arrivals(scratch, running.namespace_has_metadata, bkntt);
  std::vector<Forecast> forecasts;
  for (const Upcoming& command : running.upcoming) {
    job.CheckCancelled();
    try {
      if (!arrivals.Take(command) || command.cdw3 != bkntt.descriptor.key_id) continue;
      const RegisterName name(RegisterType::kProgram, command.cdw3, command.cdw2);
      if (scratch.Find(name).descriptor.total_size > kMaxProgramBytes) continue;
      forecasts.push_back({bkntt, FetchProgram(scratch, name), arrivals.samples()});
    } catch (const Fault&) {
      continue;  // The command will fail by itself, in its turn.
    }
  }
  return forecasts;
}

std::optional<Question> Forecast::Next(const Job& job) {
  Job scratch = job.Scratch();
  try {
    return Follow(scratch);
  } catch (const Fault&) {
    next_ = program_.instructions.size();
    return std::nullopt;
  }
}

void Forecast::Answer(Sample result) {
  samples_[program_.instructions[next_++].operands[1]] = std::move(result);
}

Sample& Forecast::Source(Job& job, uint64_t id) {
  if (const auto found = samples_.find(id); found != samples_.end()) return found->second;
  const Register& loaded = job.Find({RegisterName::kSample, key_id_, static_cast<uint32_t>(id)});
  const uint64_t bytes = parameters_.SampleBytes();
  Peek peek{loaded.storage.virtual_address()};
  job.ports.pager.Send(peek);
  if (!peek.result || loaded.descriptor.total_size != bytes) GiveUp();
  const uint8_t* first = job.ports.main_memory.Map<uint8_t>(*peek.result, bytes);
  return samples_[id] = Sample(first, first + bytes);
}

std::optional<Question> Forecast::Follow(Job& job) {
  const size_t words = parameters_.SampleWords();
  const auto source = [&](uint64_t id) { return WordsOf<uint32_t>(Source(job, id)); };
  for (; next_ < program_.instructions.size(); ++next_) {
    const auto& [kind, operands, partner] = program_.instructions[next_];
    switch (kind->opcode) {
      case Op::kBootstrap: {
        const Register& table =
            job.Find({RegisterType::kTestVector, key_id_, static_cast<uint32_t>(operands[0])});
        if (table.descriptor.total_size != parameters_.RingBytes()) GiveUp();
        return Question{&table, Source(job, operands[1])};
      }
      case Op::kMove:
        samples_[operands[0]] = Source(job, operands[1]);
        break;
      case Op::kPush:
        stack_.push_back(Source(job, operands[0]));
        break;
      case Op::kPop:  // Decoding has checked the stack's use.
        samples_[operands[0]] = std::move(stack_.back());
        stack_.pop_back();
        break;
      case Op::kHomAdd:
      case Op::kHomSub: {
        uint32_t* sum = source(operands[0]);
        (kind->opcode == Op::kHomAdd ? kernels::Add32 : kernels::Sub32)(sum, sum, source(operands[1]), words);
        break;
      }
      case Op::kHomIntMult: {
        uint32_t* product = source(operands[0]);
        kernels::IntMult32(product, product, static_cast<uint32_t>(operands[1]), words);
        break;
      }
      default:
        next_ = program_.instructions.size();
        return std::nullopt;
    }
  }
  return std::nullopt;
}

}  // namespace torusdrive::engine
