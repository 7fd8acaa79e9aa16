// Times the kernels alone on the paper's shape, with random keys.
#include <algorithm>
#include <chrono>
#include <cstdio>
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

void Report(const char* name, int runs, const std::function<void()>& work) {
  std::vector<double> times;
  for (int run = 0; run < runs; ++run) {
    const auto start = std::chrono::steady_clock::now();
    work();
    times.push_back(
        std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
  }
  std::sort(times.begin(), times.end());
  std::printf("%-16s wall ms: best %9.3f, median %9.3f\n", name, times.front(), times[times.size() / 2]);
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

void Measure(const Shape& shape, ThreadPool& pool) {
  constexpr int kRuns = 9;
  std::mt19937 random(1);
  const HugeBuffer bkntt = MakeBkntt(shape, random);
  const HugeBuffer ksk(shape.KskWords() * sizeof(uint32_t));
  std::generate_n(ksk.As<uint32_t>(), shape.KskWords(), std::ref(random));
  std::vector<uint32_t> accumulator(shape.AccumulatorWords());
  std::vector<uint32_t> sample(shape.SampleWords());
  std::generate(accumulator.begin(), accumulator.end(), std::ref(random));
  std::generate(sample.begin(), sample.end(), std::ref(random));

  std::vector<uint64_t> polynomial(bkntt.As<uint64_t>(), bkntt.As<uint64_t>() + shape.N);
  Report("forward NTT", kRuns, [&] { ForwardNtt(polynomial.data(), shape.N); });
  Report("inverse NTT", kRuns, [&] { InverseNtt(polynomial.data(), shape.N); });
  std::optional<BlindRotator> rotator;
  Report("key preparation", 1, [&] { rotator.emplace(shape, bkntt.As<uint64_t>(), pool); });
  Report("blind rotation", kRuns, [&] { rotator->Run(accumulator.data(), sample.data(), 0, shape.n); });
  std::vector<uint32_t> extracted(shape.ExtractedWords());
  Report("key switch", kRuns, [&] {
    SampleExtract(extracted.data(), accumulator.data(), shape);
    KeySwitch(sample.data(), extracted.data(), ksk.As<uint32_t>(), shape, pool);
  });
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
