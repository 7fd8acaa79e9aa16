#include "qemu-dev/app/output_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fstream>
#include <stdexcept>

#include "qemu-dev/common/system_error.h"

namespace torusdrive::app {

OutputFile::OutputFile(const std::string& option, std::string path, std::string_view start)
    : path_(std::move(path)), subject_(option + " " + path_) {
  if (path_.empty()) return;
  lock_ = UniqueFd(open(path_.c_str(), O_RDWR | O_CLOEXEC | O_CREAT | O_EXCL, 0600));
  const bool made = lock_.valid();
  if (!made && errno == EEXIST) lock_ = UniqueFd(open(path_.c_str(), O_RDWR | O_CLOEXEC | O_NONBLOCK));
  struct stat status {};
  if (!lock_.valid() || fstat(lock_.get(), &status) != 0) ThrowErrno("cannot open " + subject_);
  if (!S_ISREG(status.st_mode)) throw std::invalid_argument(subject_ + " is not a regular file");
  if (flock(lock_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw std::invalid_argument(subject_ + " is in use as an image, a trace or a waveform");
  }
  std::string found(start.size(), '\0');
  if (status.st_size != 0 && (read(lock_.get(), found.data(), found.size()) < 0 || found != start)) {
    throw std::invalid_argument(subject_ + " holds something else; remove it, or give another name");
  }
  provisional_ = made;
}

void OutputFile::RequireComplete(std::string_view end) const {
  if (path_.empty()) return;
  // By name, since the writer of waveforms makes its file anew.
  std::ifstream file(path_, std::ios::binary);
  std::string found(end.size(), '\0');
  const auto bytes = static_cast<std::streamsize>(end.size());
  if (!file.seekg(-bytes, std::ios::end).read(found.data(), bytes) || found != end)
    throw std::runtime_error(subject_ + " could not be written in full; make room on its disk");
}

OutputFile::~OutputFile() {
  if (provisional_) unlink(path_.c_str());
}

}  // namespace torusdrive::app
