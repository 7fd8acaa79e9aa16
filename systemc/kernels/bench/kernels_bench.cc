// Times the kernels alone on the paper's shape, with random keys.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <ctime>
#include <exception>
#include <functional>
#include <optional>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

#include "systemc/kernels/blind_rotator.h"
#include "systemc/kernels/huge_buffer.h"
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

std::vector<uint32_t> RandomWords(size_t count, std::mt19937& random) {
  std::vector<uint32_t> words(count);
  std::generate(words.begin(), words.end(), std::ref(random));
  return words;
}

// Copies of one GGSW with uniform 32-bit coefficients.
HugeBuffer MakeBkntt(const Shape& shape, std::mt19937& random) {
  HugeBuffer buffer(shape.BknttWords() * sizeof(uint64_t));
  auto* words = buffer.As<uint64_t>();
  const std::vector<uint64_t> inverse_of_n(shape.N, kModulus - (kModulus - 1) / shape.N);
  for (uint64_t* polynomial = words; polynomial != words + shape.GgswWords(); polynomial += shape.N) {
    // MulMod64 reduces these, which centres them on zero.
    std::generate_n(polynomial, shape.N, [&] { return kModulus - (uint64_t{1} << 31) + random(); });
    MulMod64(polynomial, polynomial, inverse_of_n.data(), shape.N);
    ForwardNtt(polynomial, shape.N);
  }
  for (size_t i = 1; i < shape.n; ++i) std::copy_n(words, shape.GgswWords(), words + i * shape.GgswWords());
  return buffer;
}

// Calls the rotator for one CMux at a time, as the engine does.
void MeasureBatch(size_t count, const Shape& shape, BlindRotator& rotator, const uint32_t* ksk,
                  ThreadPool& pool, std::mt19937& random) {
  std::vector<uint32_t> accumulators = RandomWords(count * shape.AccumulatorWords(), random);
  std::vector<uint32_t> samples = RandomWords(count * shape.SampleWords(), random);
  const std::vector<uint32_t> extracted = RandomWords(count * shape.ExtractedWords(), random);
  std::vector<BlindRotator::Lane> rotations(count);
  std::vector<KeySwitchLane> switches(count);
  for (size_t i = 0; i < count; ++i) {
    rotations[i] = {&accumulators[i * shape.AccumulatorWords()], &samples[i * shape.SampleWords()]};
    switches[i] = {&samples[i * shape.SampleWords()], &extracted[i * shape.ExtractedWords()]};
  }
  const auto rotate = [&] {
    for (size_t i = 0; i < shape.n; ++i) rotator.RunMany(rotations, i, i + 1);
  };
  const std::string each = count == 1 ? "" : ", each of " + std::to_string(count);
  Report("blind rotation" + each, kRuns, rotate, count);
  const auto switch_keys = [&] { KeySwitchMany(switches, ksk, shape, pool); };
  Report("key switch" + each, kRuns, switch_keys, count);
}

void Measure(const Shape& shape, ThreadPool& pool) {
  std::mt19937 random(1);
  const HugeBuffer bkntt = MakeBkntt(shape, random);
  const HugeBuffer ksk(shape.KskWords() * sizeof(uint32_t));
  std::generate_n(ksk.As<uint32_t>(), shape.KskWords(), std::ref(random));

  std::vector<uint64_t> polynomial(bkntt.As<uint64_t>(), bkntt.As<uint64_t>() + shape.N);
  Report("forward NTT", kRuns, [&] { ForwardNtt(polynomial.data(), shape.N); });
  Report("inverse NTT", kRuns, [&] { InverseNtt(polynomial.data(), shape.N); });
  std::optional<BlindRotator> rotator;
  Report("key preparation", 1, [&] { rotator.emplace(shape, bkntt.As<uint64_t>(), pool); });
  for (size_t count = 1; count <= kMaxLanes; count *= 2) {
    MeasureBatch(count, shape, *rotator, ksk.As<uint32_t>(), pool, random);
  }
  std::printf("fallbacks: %s\n", std::to_string(rotator->fallbacks()).c_str());
}

}  // namespace
}  // namespace torusdrive::kernels

int main(int argc, char** argv) try {
  using namespace torusdrive::kernels;
  if (argc < 3 || argc > 4) throw std::invalid_argument("expected SIMD_LEVEL THREADS [n]");
  ForceSimdLevel(ParseSimdLevel(argv[1]));
  ThreadPool pool(std::stoi(argv[2]));
  Shape shape = kPaperShape;
  if (argc == 4) shape.n = std::stoi(argv[3]);
  if (const auto reason = WhyUnsupported(shape)) throw std::invalid_argument(*reason);
  Measure(shape, pool);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "kernels-bench: %s\n", error.what());
  return 1;
}
