// What code on either of the card's soft cores has around it: registers, a DMA and the board's profile.
#pragma once

#include <cstdint>

#include "systemc/firmware/card/registers.h"
#include "systemc/firmware/card/window.h"

namespace torusdrive::card {

// NOLINTBEGIN(performance-no-int-to-ptr)
inline volatile uint32_t& At(Register which) {
  return *reinterpret_cast<volatile uint32_t*>(uintptr_t{0x8000'0000} + static_cast<uint32_t>(which));
}

inline const Profile& TheProfile() { return *reinterpret_cast<const Profile*>(uintptr_t{kProfileStart}); }
// NOLINTEND(performance-no-int-to-ptr)

// Returns once a bell has rung, bootstraps have ended or the host has written to an NVMe register.
inline void Wait() { [[maybe_unused]] const uint32_t ignored = At(Register::kWait); }

// Whether the heap could give that many more bytes.
bool HeapHas(size_t bytes);

// One end of a transfer. Nowhere gives zeros, and drops what it gets.
struct Place {
  enum Space : uint32_t { kNowhere, kMemory, kHost, kLocal };

  Place operator+(uint64_t bytes) const { return {space, address + bytes}; }

  Space space;
  uint64_t address;
};

constexpr Place kNowhere{Place::kNowhere, 0};

// The DMA cannot read the ROM, so the object must be a variable.
inline Place Local(const void* object) { return {Place::kLocal, reinterpret_cast<uintptr_t>(object)}; }

// Copies, and returns when the target has acknowledged every byte. False if either end answered with an
// error. The addresses and `bytes` are multiples of 4. The bytes extend the CRC-32 `checksum`, if there is
// one.
[[nodiscard]] bool Move(Place from, Place to, uint64_t bytes, uint32_t* checksum = nullptr);

}  // namespace torusdrive::card
