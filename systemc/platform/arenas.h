// The host's addresses behind main memory: an arena of small pages, and after it one of huge pages.
#pragma once

#include <array>
#include <cstdint>

namespace torusdrive::engine {

// Each is mapped only as far as it has been used, at addresses that nothing else takes. Both are reserved
// whole only if there are no such addresses.
class Arenas {
 public:
  static constexpr uint64_t kHugePage = 2 << 20;

  // The size of each is a multiple of kHugePage. Throws std::system_error.
  explicit Arenas(uint64_t arena_bytes);
  ~Arenas();
  Arenas(const Arenas&) = delete;
  Arenas& operator=(const Arenas&) = delete;

  uint8_t* data() const { return data_; }
  // Makes a range of one arena usable. False if the process may map no more.
  bool Cover(uint64_t offset, uint64_t bytes);
  // Puts a private copy of part of a file in a covered range of huge pages, if it can. Pages are shared with
  // the file until they are written.
  bool Borrow(uint64_t offset, uint64_t bytes, int file, uint64_t file_offset);
  // Gives a covered range's pages back to the system.
  void Clear(uint64_t offset, uint64_t bytes);

 private:
  void Advise(unsigned arena, uint64_t from, uint64_t to) const;

  const uint64_t arena_bytes_;
  void* whole_ = nullptr;  // The reservation of both, if there is one.
  uint8_t* data_ = nullptr;
  std::array<uint64_t, 2> mapped_{};
};

}  // namespace torusdrive::engine
