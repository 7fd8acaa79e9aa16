#include "systemc/engine/firmware/cmux.h"

#include "systemc/engine/blocks/mover_schedule.h"
#include "systemc/engine/firmware/cache_layout.h"
#include "systemc/engine/key_set.h"

namespace torusdrive::engine {
namespace {

using Code = Operation::Code;

class CmuxMicroprogram {
 public:
  CmuxMicroprogram(Job& job, const Register& bkntt, bool time_only)
      : job_(job),
        shape_(ShapeOf(bkntt.descriptor.key_set)),
        at_(shape_),
        key_(bkntt.address()),
        time_only_(time_only) {}

  void Run(size_t index, uint32_t rotation) {
    const uint64_t columns = shape_.k + 1;
    const uint64_t words = shape_.AccumulatorWords();
    const Cycles start = job_.now();
    Do(Code::kRingRot, columns, at_.difference, at_.accumulator, 0, rotation);
    Do(Code::kSub32Acc, words, at_.difference, at_.difference, at_.accumulator);
    Do(Code::kDecomp, words, at_.digits, at_.difference);
    Do(Code::kNtt, shape_.GgswRows(), at_.digits);
    MultiplyByKey(key_ + index * shape_.GgswWords() * sizeof(uint64_t), start);
    Do(Code::kIntt, columns, at_.sums);
    Do(Code::kAdd32Acc, words, at_.accumulator, at_.accumulator, at_.sums);
    job_.tally.transforms += shape_.GgswRows() + columns;
  }

 private:
  // The cache has room for two rows. A row's fetch starts when its room is free, for the first two at
  // `start`.
  void MultiplyByKey(Address ggsw, Cycles start) {
    constexpr const char* kRow = "BKNTT row";
    const uint64_t polynomial = shape_.N * sizeof(uint64_t);
    const uint64_t row_bytes = (shape_.k + 1) * polynomial;
    MoverSchedule movers(job_.board, job_);
    Cycles room_free[] = {start, start};
    for (size_t row = 0; row < shape_.GgswRows(); ++row) {
      const Address key = at_.key_rows[row % 2];
      if (!time_only_) {
        job_.ports.movers.Send(
            Transfer{Place::MainMemory(ggsw + row * row_bytes), Place::Cache(key), row_bytes});
      }
      job_.WaitUntil(
          kRow, movers.Fetch(kRow, job_.board.movers_overlap ? room_free[row % 2] : job_.now(), row_bytes));
      for (uint64_t column = 0; column < row_bytes; column += polynomial) {
        const Address sum = at_.sums + column;
        Do(Code::kMulMod64, shape_.N, row == 0 ? sum : at_.product, at_.digits + row * polynomial,
           key + column);
        if (row > 0) Do(Code::kAddMod64, shape_.N, sum, sum, at_.product);
      }
      room_free[row % 2] = job_.now();
    }
  }

  void Do(Code code, uint64_t count, Address out, Address a = 0, Address b = 0, uint32_t scalar = 0) {
    job_.Continue({code, shape_, count, out, a, b, scalar, time_only_});
  }

  Job& job_;
  kernels::Shape shape_;
  CacheLayout at_;
  Address key_;
  bool time_only_;
};

}  // namespace

void RunCmux(Job& job, const Register& bkntt, size_t index, uint32_t rotation, bool time_only) {
  CmuxMicroprogram(job, bkntt, time_only).Run(index, rotation);
}

}  // namespace torusdrive::engine
