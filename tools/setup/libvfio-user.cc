// Compiles only if libvfio-user has the API that qemu-dev/pcie/vfio_server.cc calls. It is never run.
// tests/setup.sh checks that it uses each of the library's functions and constants that the server does.
#include <cstdint>

#define _Static_assert static_assert
#include <libvfio-user.h>

void OnLog(vfu_ctx_t*, int, const char*);
ssize_t OnBarAccess(vfu_ctx_t*, char*, size_t, loff_t, bool);
void OnDma(vfu_ctx_t*, vfu_dma_info_t*);
int OnReset(vfu_ctx_t*, vfu_reset_type_t);

template <typename... T>
void Use(T...);

void CallAll(vfu_dma_info_t* info, pmcap power, pxcap express, msixcap msix) {
  struct vfu_ctx* const context =
      vfu_create_ctx(VFU_TRANS_SOCK, "", LIBVFIO_USER_FLAG_ATTACH_NB, nullptr, VFU_DEV_TYPE_PCI);
  vfu_pci_set_id(context, 0, 0, 0, 0);
  vfu_pci_set_class(context, 0, 0, 0);
  Use(vfu_setup_log(context, OnLog, LOG_WARNING),
      vfu_pci_init(context, VFU_PCI_TYPE_EXPRESS, PCI_HEADER_TYPE_NORMAL, 0),
      vfu_pci_add_capability(context, 0, 0, &power), vfu_setup_device_nr_irqs(context, VFU_DEV_MSIX_IRQ, 1),
      vfu_setup_region(context, VFU_PCI_DEV_BAR0_REGION_IDX, 1, OnBarAccess,
                       VFU_REGION_FLAG_RW | VFU_REGION_FLAG_MEM | VFU_REGION_FLAG_64_BITS, nullptr, 0, -1, 0),
      vfu_setup_device_dma(context, 1, OnDma, OnDma), vfu_setup_device_reset_cb(context, OnReset),
      vfu_realize_ctx(context), vfu_get_poll_fd(context), vfu_attach_ctx(context), vfu_run_ctx(context),
      vfu_irq_trigger(context, 0));
  Use(vfu_get_private(context), VFU_RESET_LOST_CONN);
  Use(vfu_pci_get_config_space(context)->raw, vfu_pci_get_config_space(context)->hdr.cmd.bme);
  Use(info->iova.iov_base, info->vaddr, info->mapping.iov_base, info->prot);
  Use<vfu_dma_addr_t, vfu_dma_unregister_cb_t*>(info->iova.iov_base, OnDma);
  Use(power.hdr.id, power.pc.vs, power.pmcs.nsfrst);
  Use(express.hdr.id, express.pxcaps.ver, express.pxdcap.rer, express.pxdcap.flrc);
  Use(msix.hdr.id, msix.mxc.ts, msix.mtab.to, msix.mpba.pbao);
  Use<void (*)(vfu_ctx_t*)>(vfu_destroy_ctx);
}
