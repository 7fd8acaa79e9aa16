#include "qemu-dev/bridge/key_cache.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <pthread.h>
#include <sys/stat.h>

#include <cstring>
#include <vector>

#include "systemc/protocol/units.h"

namespace torusdrive::bridge {

using nvme::Status;
using wire::kBlockBytes;

// A Write Cached under way.
struct KeyCache::Upload {
  HostId host;
  nvme::EngineRequest request;
  nvme::Backend::Done done;
  std::shared_ptr<const CachedFile> file;
  std::vector<wire::CachedExtent> extents;
  size_t next = 0;
  uint64_t cycles = 0;
  std::vector<uint8_t> metadata{};
};

KeyCache::KeyCache(std::filesystem::path folder, Engine& engine, Submit submit, ssd::Ssd& ssd)
    : folder_(std::move(folder)), engine_(engine), submit_(std::move(submit)), ssd_(ssd), thread_([this] {
        pthread_setname_np(pthread_self(), "key-cache");
        while (const auto job = jobs_.Pop()) (*job)();
      }) {}

KeyCache::~KeyCache() { Stop(); }

void KeyCache::Stop() {
  jobs_.Close();
  if (thread_.joinable()) thread_.join();
}

bool KeyCache::Serve(HostId host, const nvme::EngineRequest& request, const nvme::Backend::Done& done) {
  const wire::Opcode opcode = request.Fields().opcode;
  if (opcode == wire::Opcode::kFindCached) jobs_.Push([this, request, done] { done({Find(request)}); });
  if (opcode == wire::Opcode::kWriteCached)
    jobs_.Push([this, host, request, done] { Write(host, request, done); });
  return opcode == wire::Opcode::kFindCached || opcode == wire::Opcode::kWriteCached;
}

std::filesystem::path KeyCache::PathOf(const nvme::Command& c) const {
  return folder_ / fmt::format("{:08x}{:08x}{:08x}{:08x}/{}", c.cdw15, c.cdw14, c.cdw13, c.cdw12, c.cdw11);
}

Status KeyCache::Find(const nvme::EngineRequest& request) {
  if (request.bytes != sizeof(wire::CachedRegister)) return Status::kInvalidField;
  const std::filesystem::path path = PathOf(request.command);
  latest_ = {path, CachedFile::Open(path)};
  if (request.command.cdw11 == wire::kBknttId) {
    const std::lock_guard lock(mutex_);
    bkntt_ = latest_;
  }
  // The folders that were used longest ago are the first to go.
  const bool has_folder = utimensat(AT_FDCWD, path.parent_path().c_str(), nullptr, 0) == 0;
  const wire::CachedRegister answer{has_folder, latest_.file != nullptr, 0,
                                    latest_.file ? latest_.file->checksum() : 0};
  std::memcpy(request.data, &answer, sizeof(answer));
  return Status::kSuccess;
}

void KeyCache::Write(HostId host, const nvme::EngineRequest& request, const nvme::Backend::Done& done) {
  if (!latest_.file || latest_.path != PathOf(request.command))
    return done({static_cast<Status>(wire::Status::kMissingRegister)});
  if (request.bytes == 0 || request.bytes % sizeof(wire::CachedExtent) != 0)
    return done({Status::kInvalidField});
  std::vector<wire::CachedExtent> extents(request.bytes / sizeof(wire::CachedExtent));
  std::memcpy(extents.data(), request.data, request.bytes);
  for (const wire::CachedExtent& extent : extents) {
    const wire::Descriptor& d = extent.descriptor;
    const uint64_t bytes = latest_.file->bytes();
    if (d.offset % kBlockBytes != 0 || d.offset > bytes || d.extent_size == 0 ||
        d.extent_size > std::min<uint64_t>(bytes - d.offset, kMaxTransferBytes)) {
      return done({Status::kInvalidField});
    }
  }
  Continue(std::make_shared<Upload>(Upload{host, request, done, latest_.file, std::move(extents)}));
}

// Sends the commands that a host would send for the next extent, so device time is the same. All but the
// first extent go from the engine's own thread, when the one before has completed.
void KeyCache::Continue(const std::shared_ptr<Upload>& upload) {
  if (upload->next == upload->extents.size()) return upload->done({Status::kSuccess, upload->cycles});
  const auto& [lba, descriptor_lba, descriptor] = upload->extents[upload->next++];
  const uint32_t blocks = DivideUp(descriptor.extent_size, kBlockBytes);
  upload->metadata.assign(size_t{blocks} * wire::kMetadataBytes, 0);
  nvme::EngineRequest write = upload->request;
  write.metadata = ssd_.HasMetadata() ? upload->metadata.data() : nullptr;
  if (descriptor_lba == 0) {
    std::memcpy(upload->metadata.data(), &descriptor, sizeof(descriptor));
  } else {
    std::array<uint8_t, kBlockBytes> block{};
    std::memcpy(block.data(), &descriptor, sizeof(descriptor));
    const wire::Status status = ssd_.Perform({ssd::Operation::kWrite,
                                              {{descriptor_lba, 1}},
                                              block.data(),
                                              write.durable,
                                              write.cancelled,
                                              write.metadata});
    if (status != wire::Status::kSuccess) return upload->done({static_cast<Status>(status)});
    engine_.AccountOrdinaryIo(upload->host, kBlockBytes, "Write");
  }

  nvme::Command& command = write.command;
  command.opcode = nvme_cmd_write;
  command.cdw10 = static_cast<uint32_t>(lba);
  command.cdw11 = static_cast<uint32_t>(lba >> 32);
  command.cdw12 = blocks - 1;
  command.cdw13 = wire::kInterceptFlag;
  command.cdw14 = command.cdw15 = 0;
  // A Write only reads its data.
  write.data = const_cast<uint8_t*>(upload->file->data()) + descriptor.offset;
  write.bytes = blocks * kBlockBytes;
  const auto then = [this, upload](nvme::Completion completion) {
    upload->cycles += completion.result;
    Failed(completion.status) ? upload->done({completion.status, upload->cycles}) : Continue(upload);
  };
  submit_(upload->host, write, then, upload->file);
}

std::shared_ptr<const void> KeyCache::FindOrMake(const Recipe& recipe) {
  std::unique_lock lock(mutex_);
  const Found key = std::exchange(bkntt_, {});
  lock.unlock();
  if (!key.file || key.file->bytes() != RoundUp(recipe.key_bytes, kBlockBytes) ||
      std::memcmp(key.file->data(), recipe.key, recipe.key_bytes) != 0) {
    return nullptr;
  }
  const std::filesystem::path path = key.path.parent_path() / "spectra";
  std::shared_ptr<const CachedFile> copy = CachedFile::Open(path);
  if (!copy || copy->bytes() != RoundUp(recipe.copy_bytes, kBlockBytes) || !recipe.suits(copy->data()))
    copy = CachedFile::Make(path, recipe.copy_bytes, recipe.make);
  return {copy, copy ? copy->data() : nullptr};
}

}  // namespace torusdrive::bridge
