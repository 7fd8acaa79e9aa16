// Stands between the drive and the system calls that change a file, by the linker's --wrap.
#pragma once

#include <atomic>

namespace torusdrive::test::system_calls {

inline std::atomic<unsigned> syncs{0};         // Calls of fdatasync so far.
inline std::atomic<int> unsynced{-1};          // The file that changed last, until fdatasync is called on it.
inline std::atomic<unsigned> folder_syncs{0};  // Calls of fsync on a folder so far.
inline std::atomic<bool> fail_next_sync{false};  // Once, as the kernel reports a lost write.
inline std::atomic<unsigned> kill_before{0};     // If not 0, SIGKILL comes before that many more calls.

}  // namespace torusdrive::test::system_calls
