// Times the kernels alone with random keys.
#include <algorithm>
#include <cctype>
#include <chrono>
#include <cstdio>
#include <ctime>
#include <exception>
#include <functional>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

#include "systemc/kernels/blind_rotator.h"
#include "systemc/kernels/huge_buffer.h"
#include "systemc/kernels/integer_cmux.h"
#include "systemc/kernels/operations.h"
#include "systemc/kernels/simd.h"

namespace torusdrive::kernels {
namespace {

constexpr int kRuns = 9;

// Prints the times of `work`, divided by the number of `lanes` that it serves.
void Report(const std::string& name, int runs, const std::function<void()>& work, size_t lanes = 1) {
  std::vector<double> times;
  const std::clock_t cpu_start = std::clock();
  for (int run = 0; run < runs; ++run) {
    const auto start = std::chrono::steady_clock::now();
    work();
    const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
    times.push_back(time.count() / static_cast<double>(lanes));
  }
  const double cpu = 1e3 * static_cast<double>(std::clock() - cpu_start) / CLOCKS_PER_SEC;
  std::sort(times.begin(), times.end());
  std::printf("%-26s wall ms: best %9.3f, median %9.3f; CPU ms: mean %9.3f\n", name.c_str(), times.front(),
              times[times.size() / 2], cpu / static_cast<double>(runs * lanes));
}

template <typename Word>
HugeBuffer RandomWords(size_t count, std::mt19937_64& random) {
  HugeBuffer buffer(count * sizeof(Word));
  std::generate_n(buffer.As<Word>(), count, std::ref(random));
  return buffer;
}

// Copies of one GGSW with uniform 32-bit coefficients.
HugeBuffer MakeBkntt(const Shape& shape, std::mt19937_64& random) {
  HugeBuffer buffer(shape.BknttWords() * sizeof(uint64_t));
  auto* words = buffer.As<uint64_t>();
  const std::vector<uint64_t> inverse_of_n(shape.N, kModulus - (kModulus - 1) / shape.N);
  for (uint64_t* polynomial = words; polynomial != words + shape.GgswWords(); polynomial += shape.N) {
    // MulMod64 reduces these, which centres them on zero.
    std::generate_n(polynomial, shape.N, [&] { return kModulus - (uint64_t{1} << 31) + (random() >> 32); });
    MulMod64(polynomial, polynomial, inverse_of_n.data(), shape.N);
    ForwardNtt(polynomial, shape.N);
  }
  for (size_t i = 1; i < shape.n; ++i) std::copy_n(words, shape.GgswWords(), words + i * shape.GgswWords());
  return buffer;
}

template <typename Word>
void MeasureBatch(size_t count, const Shape& shape, BlindRotatorOf<Word>& rotator, const Word* ksk,
                  ThreadPool& pool, std::mt19937_64& random) {
  const HugeBuffer accumulators = RandomWords<Word>(count * shape.AccumulatorWords(), random);
  const HugeBuffer masks = RandomWords<uint32_t>(count * shape.n, random);
  const HugeBuffer extracted = RandomWords<Word>(count * shape.ExtractedWords(), random);
  std::vector<Word> samples(count * shape.SampleWords());
  std::vector<typename BlindRotatorOf<Word>::Lane> rotations(count);
  std::vector<KeySwitchLaneOf<Word>> switches(count);
  for (size_t i = 0; i < count; ++i) {
    rotations[i] = {accumulators.As<Word>() + i * shape.AccumulatorWords(),
                    masks.As<uint32_t>() + i * shape.n};
    switches[i] = {&samples[i * shape.SampleWords()], extracted.As<Word>() + i * shape.ExtractedWords()};
  }
  const auto rotate = [&] { rotator.RunMany(rotations, 0, shape.n); };
  const std::string each = count == 1 ? "" : ", each of " + std::to_string(count);
  Report("blind rotation" + each, kRuns, rotate, count);
  const auto switch_keys = [&] { KeySwitchMany(switches, ksk, shape, pool); };
  Report("key switch" + each, kRuns, switch_keys, count);
}

// Two selectors from one circuit bootstrap, and one CMux of a look-up.
void MeasureLookup(const Shape& shape, ThreadPool& pool, std::mt19937_64& random) {
  const size_t count = size_t{2} * shape.circuit_levels;
  const HugeBuffer key = RandomWords<uint64_t>(shape.PrivateKeyWords(), random);
  const HugeBuffer extracted = RandomWords<uint64_t>(count * shape.ExtractedWords(), random);
  std::vector<uint64_t> selectors(2 * shape.SelectorWords());
  std::vector<KeySwitchLane64> lanes(count);
  for (size_t i = 0; i < count; ++i) {
    lanes[i] = {&selectors[i * selectors.size() / count],
                extracted.As<uint64_t>() + i * shape.ExtractedWords()};
  }
  Report("private key switch of " + std::to_string(count), kRuns,
         [&] { PrivateKeySwitch(lanes, key.As<uint64_t>(), shape, pool); });
  IntegerCmux<uint64_t> cmux(shape.ForSelectors(), pool);
  const HugeBuffer accumulator = RandomWords<uint64_t>(shape.AccumulatorWords(), random);
  Report("CMux of a look-up", kRuns, [&] { cmux.Rotate(accumulator.As<uint64_t>(), selectors.data(), 1); });
}

template <typename Word>
void Measure(const Shape& shape, ThreadPool& pool) {
  std::mt19937_64 random(1);
  const HugeBuffer bkntt =
      shape.torus_bits == 32 ? MakeBkntt(shape, random) : RandomWords<uint64_t>(shape.BknttWords(), random);
  const HugeBuffer ksk = RandomWords<Word>(shape.KskWords(), random);

  std::vector<uint64_t> polynomial(bkntt.As<uint64_t>(), bkntt.As<uint64_t>() + shape.N);
  Report("forward NTT", kRuns, [&] { ForwardNtt(polynomial.data(), shape.N); });
  Report("inverse NTT", kRuns, [&] { InverseNtt(polynomial.data(), shape.N); });
  const HugeBuffer copy(KeyCopyBytes(shape));
  Report("key preparation", 1, [&] { MakeKeyCopy(copy.As<void>(), shape, bkntt.As<uint64_t>(), pool); });
  BlindRotatorOf<Word> rotator(shape, bkntt.As<uint64_t>(), copy.As<void>(), pool);
  for (const size_t count : {size_t{1}, size_t{2}, kLanesForEachThread * pool.threads()}) {
    MeasureBatch(count, shape, rotator, ksk.As<Word>(), pool, random);
  }
  if (shape.HasCircuitBootstrap()) MeasureLookup(shape, pool, random);
  std::printf("fallbacks: %s\n", std::to_string(rotator.fallbacks()).c_str());
}

Shape ShapeNamed(const std::string& name) {
  if (name == "paper") return kPaperShape;
  if (name == "tfhe-rs") return kTfheRsShape;
  if (name == "lookup") return kLookupShape;
  throw std::invalid_argument("unknown shape '" + name + "': use paper, tfhe-rs or lookup");
}

}  // namespace
}  // namespace torusdrive::kernels

int main(int argc, char** argv) try {
  using namespace torusdrive;
  using namespace torusdrive::kernels;
  if (argc < 3 || argc > 5)
    throw std::invalid_argument("expected SIMD_LEVEL THREADS [paper|tfhe-rs|lookup] [n]");
  ForceSimdLevel(ParseSimdLevel(argv[1]));
  ThreadPool pool(std::stoi(argv[2]));
  const bool named = argc > 3 && std::isalpha(static_cast<unsigned char>(argv[3][0])) != 0;
  Shape shape = ShapeNamed(named ? argv[3] : "paper");
  if (argc > (named ? 4 : 3)) shape.n = std::stoi(argv[argc - 1]);
  if (const Text reason = WhyUnsupported(shape); !reason.empty())
    throw std::invalid_argument(std::string(reason.view()));
  (shape.torus_bits == 32 ? Measure<uint32_t> : Measure<uint64_t>)(shape, pool);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "kernels-bench: %s\n", error.what());
  return 1;
}
