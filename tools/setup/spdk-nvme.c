// Linked into SPDK 20.07's tools, for two options that later releases have and it lacks.
//   SPDK_NO_HUGE=1   runs without hugepages, root or PCIe, which is enough for TCP
//   SPDK_DIGESTS=1   asks for header and data digests on every connection

#include <spdk/nvme.h>

int __real_rte_eal_init(int argc, char** argv);
struct spdk_nvme_ctrlr* __real_nvme_transport_ctrlr_construct(const struct spdk_nvme_transport_id* id,
                                                              const struct spdk_nvme_ctrlr_opts* options,
                                                              void* device);

int __wrap_rte_eal_init(int argc, char** argv) {
  static char* plain[] = {NULL,           NULL,       "--no-huge",      "-m1024",
                          "--no-shconf",  "--no-pci", "--iova-mode=va", "--no-telemetry",
                          "--log-level=4"};
  if (!getenv("SPDK_NO_HUGE")) return __real_rte_eal_init(argc, argv);
  plain[0] = argv[0];
  plain[1] = "-c1";
  for (int i = 1; i < argc; ++i) {
    if (strncmp(argv[i], "-c", 2) == 0 || strncmp(argv[i], "-l", 2) == 0) plain[1] = argv[i];
  }
  return __real_rte_eal_init(sizeof plain / sizeof *plain, plain);
}

struct spdk_nvme_ctrlr* __wrap_nvme_transport_ctrlr_construct(const struct spdk_nvme_transport_id* id,
                                                              const struct spdk_nvme_ctrlr_opts* options,
                                                              void* device) {
  struct spdk_nvme_ctrlr_opts changed = *options;
  if (getenv("SPDK_DIGESTS")) changed.header_digest = changed.data_digest = true;
  return __real_nvme_transport_ctrlr_construct(id, &changed, device);
}
