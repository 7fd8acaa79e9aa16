// The model's programs.
#include <set>

#include "fuzz/engine/model.h"

namespace torusdrive::fuzz {

using engine::test::Words;

// The smallest that the NTT core takes, but for a second CMux.
const engine::test::Keys& Model::Keys() {
  static const engine::test::Keys keys({1, 32, 0, 0, 0, 1, 1, 9, 2, 8, 1, 4, 1, wire::kNttModulus, {}}, 1);
  return keys;
}

const Bytes& Model::Bkntt() {
  static const Bytes bkntt = BytesOf(Keys().Bkntt());
  return bkntt;
}

Bytes Model::Compute(const Order& order, uint64_t room) {
  std::set<uint64_t> tags{0};
  const auto fetch = [&](uint32_t type, uint64_t data_id) {
    Need(data_id <= UINT32_MAX);
    const Register& found = Find({order.key_id, type, data_id});
    tags.insert(found.descriptor.key_tag);
    Need(tags.size() <= 2);
    return found.contents.Read(0, found.descriptor.total_size);
  };
  const auto words = [&](uint32_t type, uint64_t data_id, size_t count) {
    const Bytes bytes = fetch(type, data_id);
    Need(bytes.size() == 4 * count);
    Words result(count);
    std::memcpy(result.data(), bytes.data(), bytes.size());
    return result;
  };

  const Bytes program = fetch(0, order.program), bkntt = fetch(2, 1), ksk = fetch(2, 2);
  const wire::KeySet& set = Find({order.key_id, 2, 1}).descriptor.key_set;
  Need(std::memcmp(&set, &Find({order.key_id, 2, 2}).descriptor.key_set, sizeof(set)) == 0);
  const bool known_keys =
      std::memcmp(&set, &Keys().set, sizeof(set)) == 0 && bkntt == Bkntt() && ksk == BytesOf(Keys().ksk);

  std::map<uint64_t, Words> copies;
  std::vector<Words> stack;
  const auto sample = [&](uint64_t id) {
    return copies.count(id) != 0 ? copies[id] : words(3, id, set.lwe_dimension + 1);
  };
  Input code(program.data(), program.size());
  for (size_t left = program.size();;) {
    const auto header = code.Take<uint64_t>();
    const uint64_t opcode = header & 0xFFFF, length = opcode == 0 || opcode == 2 || opcode == 3 ? 16 : 24;
    Need(opcode < 8 && header >> 16 == length && length <= left);
    left -= length;
    const auto first = code.Take<uint64_t>(), second = length == 24 ? code.Take<uint64_t>() : 0;
    Need(first <= UINT32_MAX);
    if (opcode == 0) {
      Bytes result = BytesOf(sample(first));
      Need(left == 0 && result.size() <= room);
      result.resize(room);
      return result;
    }
    if (opcode == 1) {
      Words value = sample(second);
      copies[first] = std::move(value);
    } else if (opcode == 2) {
      Need(stack.size() < board.stack_depth);
      stack.push_back(sample(first));
    } else if (opcode == 3) {
      Need(!stack.empty());
      copies[first] = stack.back();
      stack.pop_back();
    } else if (opcode == 4) {
      const Words table = words(1, first, (set.glwe_dimension + 1) << set.log_polynomial_size);
      const Words value = sample(second);
      copies[second] = known_keys ? Keys().Bootstrap(table, value) : value;
      knows_result = knows_result && known_keys;
    } else {
      Words value = sample(first);
      const Words other = opcode == 7 ? value : sample(second);
      // Multiplying by v is adding v - 1 more.
      const uint64_t times = opcode == 5 ? 1 : opcode == 6 ? UINT64_MAX : second - 1;
      for (size_t i = 0; i < value.size(); ++i) value[i] += static_cast<uint32_t>(times * other[i]);
      copies[first] = value;
    }
  }
}

}  // namespace torusdrive::fuzz
