#include "systemc/core_tool/check.h"

#include <filesystem>
#include <fstream>
#include <iostream>

#include "rtl/bench/bench.h"
#include "rtl/sim/builder.h"
#include "systemc/platform/options.h"

namespace torusdrive::core_tool {
namespace {

using Op = rtl::CoreOperation;

constexpr uint64_t kWaveCycles = 1'000'000;

// The gadget of the core's paper.
rtl::StepWord TimedShape(const rtl::CoreSpec& spec, bool unrolled) {
  if (spec.step == rtl::StepKind::kFhew) return {{}, static_cast<uint8_t>(spec.digit_bits), 4};
  if (spec.step == rtl::StepKind::kUnit) return {{}, 8, 2, 1, false, unrolled};
  return {{}, 6, static_cast<uint8_t>(std::min(5U, spec.max_levels))};
}

// Lone packets come first, so that most faults show in a short waveform.
toml::array CheckSize(rtl::Bench& bench, const rtl::CoreSpec& spec, unsigned log_n) {
  toml::array rows;
  const auto time = [&](const std::string& name, Op operation, const rtl::StepWord& shape) {
    const rtl::Timing timing = bench.Time(operation, shape);
    rows.push_back(toml::table{{"n", 1 << log_n},
                               {"operation", name},
                               {"lone", static_cast<int64_t>(timing.lone)},
                               {"further", timing.further},
                               {"twiddle_words", static_cast<int64_t>(timing.twiddle_words)}});
  };
  bench.SetRing(0, rtl::RingOf(bench.Primes(log_n).back(), log_n));
  for (const Op operation : spec.operations)
    time(rtl::kCoreOperationNames[static_cast<size_t>(operation)], operation, {});
  if (spec.step != rtl::StepKind::kNone) time("step", Op::kStep, TimedShape(spec, false));
  if (spec.unrolling == 2) time("unrolled step", Op::kStep, TimedShape(spec, true));
  bench.CheckSize(log_n);
  return rows;
}

void RequireReplaceable(const std::string& path) {
  if (!std::filesystem::exists(path)) return;
  std::string start(engine::kWavesStart.size(), '\0');
  if (std::filesystem::is_regular_file(path)) {
    start.resize(std::ifstream(path, std::ios::binary)
                     .read(start.data(), static_cast<std::streamsize>(start.size()))
                     .gcount());
    if (start.empty() || start == engine::kWavesStart) return;
  }
  throw std::runtime_error(path +
                           " is not a waveform, so it is not overwritten; choose another name with --waves");
}

// The same seed brings the same failure.
void RecordFailure(const rtl::CoreSpec& spec, const CheckOptions& options, unsigned log_n, uint64_t from) {
  rtl::BuildCore(spec, true, [] { Note("it failed, so a simulator with a waveform is being built"); });
  if (!std::ofstream(options.waves)) throw std::runtime_error("cannot write " + options.waves);
  rtl::Bench bench(spec, options.seed, {options.waves, kWaveCycles, from});
  try {
    CheckSize(bench, spec, log_n);
  } catch (const std::runtime_error&) {
    return;
  }
}

}  // namespace

void Note(const std::string& message) { std::cerr << "torusdrive: " << message << '\n'; }

toml::table Check(const rtl::CoreSpec& spec, const CheckOptions& options) {
  const unsigned least = options.log_n.value_or(spec.min_log_n),
                 most = options.log_n.value_or(spec.max_log_n);
  if (least < spec.min_log_n || most > spec.max_log_n) {
    throw std::invalid_argument("the core takes N from " + std::to_string(1 << spec.min_log_n) + " to " +
                                std::to_string(1 << spec.max_log_n));
  }
  RequireReplaceable(options.waves);
  if (!rtl::IsBuiltIn(spec))
    rtl::BuildCore(spec, false, [&] {
      Note("building a simulator of " + spec.top + "; this is done once, and may take minutes");
    });

  toml::table report{{"polynomials", spec.polynomials}};
  toml::array cycles;
  for (unsigned log_n = least; log_n <= most && !report.contains("failure"); ++log_n) {
    rtl::Bench bench(spec, options.seed);
    try {
      for (toml::node& row : CheckSize(bench, spec, log_n)) cycles.push_back(row);
    } catch (const std::runtime_error& error) {
      report.insert("failure", error.what());
      try {
        RecordFailure(spec, options, log_n, options.wave_start.value_or(bench.call_start()));
        // A waveform that could not be finished has been removed.
        if (!std::filesystem::exists(options.waves)) throw std::runtime_error("it could not be written");
        report.insert("waves", options.waves);
      } catch (const std::runtime_error& other) {
        Note(std::string("there is no waveform: ") + other.what());
      }
    }
  }
  report.insert("cycles", std::move(cycles));
  return report;
}

}  // namespace torusdrive::core_tool
