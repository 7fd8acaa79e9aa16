#include "systemc/engine/firmware/lookahead.h"

#include <algorithm>
#include <utility>

namespace torusdrive::engine {
namespace {

constexpr size_t kMaxResults = 512;

}  // namespace

void Lookahead::Begin(const Command& command) {
  running_ = &command;
  ++commands_;
}

void Lookahead::End() {
  forecasts_.reset();
  // Its command has been and gone, so this was a wrong guess.
  results_.remove_if([this](const Result& result) { return result.command + kMaxUpcoming <= commands_; });
  running_ = nullptr;
}

std::optional<Sample> Lookahead::Take(const Register& bkntt, const Register& ksk, const Question& question) {
  const Generations generations = GenerationsOf(bkntt, ksk, question);
  const auto found = std::find_if(results_.begin(), results_.end(), [&](const Result& result) {
    return result.command < commands_ && result.generations == generations && result.input == question.input;
  });
  if (found == results_.end()) return std::nullopt;
  Sample output = std::move(found->output);
  results_.erase(found);
  return output;
}

std::vector<Question> Lookahead::Suggest(const Job& job, const Register& bkntt, const Register& ksk,
                                         size_t most) {
  if (!forecasts_) forecasts_ = Forecast::OfUpcoming(job, *running_, bkntt);
  std::vector<Question> companions;
  for (Forecast& forecast : *forecasts_) {
    if (companions.size() == most || results_.size() + companions.size() >= kMaxResults) break;
    while (std::optional<Question> question = forecast.Next(job)) {
      const Generations generations = GenerationsOf(bkntt, ksk, *question);
      const auto known = std::find_if(results_.begin(), results_.end(), [&](const Result& result) {
        return result.foreseen != commands_ && result.generations == generations &&
               result.input == question->input;
      });
      if (known == results_.end()) {
        companions.push_back(std::move(*question));
        break;
      }
      known->foreseen = commands_;
      forecast.Answer(known->output);
    }
  }
  return companions;
}

void Lookahead::Keep(const Register& bkntt, const Register& ksk, Question question, Sample result) {
  const Generations generations = GenerationsOf(bkntt, ksk, question);
  results_.push_back({generations, std::move(question.input), std::move(result), commands_, 0});
}

}  // namespace torusdrive::engine
