#include "rtl/sim/waves.h"

#include <stdexcept>

namespace torusdrive::rtl {

Waves::Waves(const std::string& path, uint64_t cycles, const std::function<void(VerilatedFstC*)>& attach)
    : file_(std::make_unique<VerilatedFstC>()), most_edges_(2 * cycles) {
  attach(file_.get());
  file_->open(path.c_str());
  if (!file_->isOpen()) throw std::runtime_error("cannot write the waveform " + path);
}

Waves::~Waves() = default;

void Waves::Sample() {
  if (edges_ == most_edges_) return;
  file_->dump(edges_++);
  if (edges_ == most_edges_) file_->close();
}

}  // namespace torusdrive::rtl
