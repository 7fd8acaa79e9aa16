// Lets queued commands share one pass over the keys. It belongs to the emulator, and not to the board.
//
// While a bootstrap runs, those that waiting commands are about to ask for run beside it, and their results
// are kept. A result is used only for the very same keys, test vector and input, so neither bytes nor device
// time can depend on it.
#pragma once

#include <array>
#include <list>
#include <optional>
#include <vector>

#include "systemc/engine/firmware/forecast.h"

namespace torusdrive::engine {

class Lookahead {
 public:
  // These bracket a command, and never fail.
  void Begin(const Command& command);
  void End();

  // A bootstrap's result, if it was computed ahead. It is given out once.
  std::optional<Sample> Take(const Register& bkntt, const Register& ksk, const Question& question);

  // Up to `most` bootstraps of waiting commands, to run beside the present one.
  std::vector<Question> Suggest(const Job& job, const Register& bkntt, const Register& ksk, size_t most);
  void Keep(const Register& bkntt, const Register& ksk, Question question, Sample result);
  // Suggests nothing more during this command.
  void Abandon() { forecasts_.emplace(); }

 private:
  using Generations = std::array<uint64_t, 3>;

  struct Result {
    Generations generations;
    Sample input;
    Sample output;
    uint64_t command;   // The one during which it was computed.
    uint64_t foreseen;  // The last during which a forecast took it as its answer.
  };
  using Results = std::list<Result>;

  static Generations GenerationsOf(const Register& bkntt, const Register& ksk, const Question& question) {
    return {bkntt.generation, ksk.generation, question.test_vector->generation};
  }

  const Command* running_ = nullptr;
  uint64_t commands_ = 0;
  std::optional<std::vector<Forecast>> forecasts_;  // Made at the running command's first need.
  Results results_;
};

}  // namespace torusdrive::engine
