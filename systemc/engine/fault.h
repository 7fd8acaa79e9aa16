// Why a command failed.
#pragma once

#include <fmt/core.h>

#include <cctype>
#include <stdexcept>
#include <string>

#include "systemc/protocol/wire.h"

namespace torusdrive::engine {

// Any block may throw one. It unwinds to the central processor, which undoes the command and reports it.
class Fault : public std::runtime_error {
 public:
  template <typename... Args>
  Fault(wire::Status status, fmt::string_view sentence, const Args&... args)
      : std::runtime_error(fmt::vformat(sentence, fmt::make_format_args(args...))), status_(status) {}

  wire::Status status() const { return status_; }

  // The sentence, fit to end a longer one.
  std::string Clause() const {
    std::string clause = what();
    clause[0] = static_cast<char>(std::tolower(clause[0]));
    return clause;
  }

 private:
  wire::Status status_;
};

}  // namespace torusdrive::engine
