// Whole transfers on sparse files. Each returns 0 or an errno, unless it says otherwise.
#pragma once

#include <sys/uio.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "qemu-dev/common/unique_fd.h"

namespace torusdrive::ssd {

// A file with no name, in $TMPDIR or /var/tmp. Throws a std::system_error that mentions `what`.
UniqueFd OpenTemporary(const std::string& what);

// ENODATA if the file ends too soon.
int ReadAt(int fd, void* data, uint64_t offset, uint64_t bytes);
int WriteAt(int fd, const void* data, uint64_t offset, uint64_t bytes);

// One system call each, and true if it moved all `bytes`. The read does not wait for the disk.
bool TryReadCached(int fd, const std::vector<iovec>& pieces, uint64_t offset, uint64_t bytes);
bool TryWriteAt(int fd, const std::vector<iovec>& pieces, uint64_t offset, uint64_t bytes);

// Makes the bytes read as zero, and frees their space where the file system can.
int Erase(int fd, uint64_t offset, uint64_t bytes);
// Erase, for file systems that cannot punch holes. It leaves holes alone.
int OverwriteWithZeros(int fd, uint64_t offset, uint64_t bytes);

// Copies bytes to a place in the same file that reads as zero, and keeps them sparse.
int CopyToHole(int fd, uint64_t from, uint64_t to, uint64_t bytes);

// The first offset from this one on that may hold data, if there is one.
std::optional<uint64_t> NextData(int fd, uint64_t offset);

// Whether the bytes can be read, and are all zero.
bool ReadsAsZero(int fd, uint64_t offset, uint64_t bytes);
bool AllZero(const uint8_t* data, uint64_t bytes);

}  // namespace torusdrive::ssd
