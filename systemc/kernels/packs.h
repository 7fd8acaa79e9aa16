// tfhe-rs's compressed form of many samples. docs/reference/protocol.md specifies it.
//
// A shape here is that of the compression keys. Any other throws std::invalid_argument.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "systemc/kernels/thread_pool.h"
#include "systemc/protocol/shape.h"

namespace torusdrive::kernels {

// Makes one pack from 1 to shape.PackSamples() samples that lie side by side.
void Pack(uint64_t* pack, const uint64_t* samples, size_t count, const uint64_t* key, const Shape& shape,
          ThreadPool& pool);

// Takes one sample from a pack. Its n mask words are followed by zeros, up to the body.
void FromPack(uint64_t* sample, const uint64_t* pack, size_t index, const Shape& shape);

// The rotations of such a sample: one for each mask word, and then the body's.
std::vector<uint32_t> PackedRotationsOf(const uint64_t* sample, const Shape& shape);

}  // namespace torusdrive::kernels
