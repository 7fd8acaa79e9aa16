// How a step of a command ended. The firmware throws no exceptions.
#pragma once

#include <utility>

#include "systemc/firmware/shared.h"
#include "systemc/protocol/text.h"
#include "systemc/protocol/wire.h"

namespace torusdrive::firmware {

using wire::Status;

// Success, or a status with the sentence for the fault page. Success is a null pointer, so it is cheap to
// pass on.
class [[nodiscard]] Outcome {
 public:
  Outcome() = default;
  // The status is not Success.
  [[gnu::cold, gnu::noinline]] explicit Outcome(Status status, Text sentence = {})
      : failure_(Shared<Failure>::Make(status, std::move(sentence))) {}

  bool ok() const { return __builtin_expect(!failure_, 1); }
  Status status() const { return ok() ? Status::kSuccess : failure_->status; }
  // Only of a failure.
  const Text& sentence() const { return failure_->sentence; }

 private:
  struct Failure {
    Status status;
    Text sentence;
  };

  Shared<Failure> failure_;
};

// The sentence and its arguments are those of a Text. Since it is cold, the compiler keeps the code that
// leads here out of the way of the usual path.
template <typename... Args>
[[gnu::cold, gnu::noinline]] Outcome Fault(Status status, std::string_view sentence, const Args&... args) {
  return Outcome(status, Text(sentence, args...));
}

// Returns the expression's outcome from the present function, unless that is a success.
#define TRY(...)                                                  \
  do {                                                            \
    if (Outcome tried = (__VA_ARGS__); !tried.ok()) return tried; \
  } while (false)

// Returns a Fault from the present function, unless the condition holds.
#define REQUIRE(condition, ...)                  \
  do {                                           \
    if (!(condition)) return Fault(__VA_ARGS__); \
  } while (false)

}  // namespace torusdrive::firmware
