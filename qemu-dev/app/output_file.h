// A file that the engine is about to write: the trace or the waveform.
#pragma once

#include <string>
#include <string_view>

#include "qemu-dev/common/unique_fd.h"

namespace torusdrive::app {

class OutputFile {
 public:
  // Makes the file if it is missing. One that exists must be empty or begin with `start`, so that a mistyped
  // name costs no other file. Throws a std::exception that names `option`. An empty path stands for no file.
  OutputFile(const std::string& option, std::string path, std::string_view start);
  // Removes a file that it made, unless that was committed.
  ~OutputFile();
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  void Commit() { provisional_ = false; }
  // For when its writer is gone. Throws std::runtime_error unless the file is there and ends with `end`.
  void RequireComplete(std::string_view end = {}) const;

 private:
  std::string path_;
  std::string subject_;
  bool provisional_ = false;
  UniqueFd lock_;
};

}  // namespace torusdrive::app
