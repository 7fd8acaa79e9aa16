// The card as the custom logic of an AWS F2 instance, in offload mode. The list of ports, the idle DDR4 controller and
// the HBM controller `cl_hbm` come from the user's own copy of AWS's HDK.
module cl_torusdrive
  import card_pkg::*;
  import shell_pkg::*;
(
  `include "cl_ports.vh"
);

  `include "cl_id_defines.vh"

  bar_req_t   bar_request;
  bar_rsp_t   bar_answer;
  interrupt_t interrupt;
  read_req_t  read;
  read_rsp_t  read_answer;
  write_req_t write;
  write_rsp_t write_answer;
  hbm_req_t   hbm_requests[HbmPorts];
  hbm_rsp_t   hbm_answers[HbmPorts];
  tag_t       read_tag;
  logic [1:0] hbm_ready;
  logic       clk, rst_main_n_sync, apb_rst_n, axi_rst_n, running, interrupt_ready, interrupt_request;

  assign clk = clk_main_a0;

  always_ff @(posedge clk) rst_main_n_sync <= rst_main_n;

  shell_reset_sync u_apb_reset (.clk_i(clk_hbm_ref), .rst_ni(rst_main_n_sync), .rst_no(apb_rst_n));

  f2_registers u_registers (
    .clk_i        (clk),
    .rst_ni       (rst_main_n_sync),
    .running_i    (running),
    .awvalid_i    (ocl_cl_awvalid),
    .wvalid_i     (ocl_cl_wvalid),
    .write_ready_o(cl_ocl_awready),
    .awaddr_i     (ocl_cl_awaddr),
    .wstrb_i      (ocl_cl_wstrb),
    .wdata_i      (ocl_cl_wdata),
    .bvalid_o     (cl_ocl_bvalid),
    .bready_i     (ocl_cl_bready),
    .arvalid_i    (ocl_cl_arvalid),
    .arready_o    (cl_ocl_arready),
    .araddr_i     (ocl_cl_araddr),
    .rvalid_o     (cl_ocl_rvalid),
    .rready_i     (ocl_cl_rready),
    .rdata_o      (cl_ocl_rdata),
    .bar_o        (bar_request),
    .bar_i        (bar_answer)
  );

  f2_reads u_reads (
    .clk_i    (clk),
    .rst_ni   (running),
    .card_i   (read),
    .card_o   (read_answer),
    .arvalid_o(cl_sh_pcim_arvalid),
    .arready_i(sh_cl_pcim_arready),
    .arid_o   (read_tag),
    .araddr_o (cl_sh_pcim_araddr),
    .arlen_o  (cl_sh_pcim_arlen),
    .rvalid_i (sh_cl_pcim_rvalid),
    .rready_o (cl_sh_pcim_rready),
    .rid_i    (sh_cl_pcim_rid[4:0]),
    .rlast_i  (sh_cl_pcim_rlast),
    .rerror_i (sh_cl_pcim_rresp[1]),
    .rdata_i  (sh_cl_pcim_rdata)
  );

  f2_writes u_writes (
    .clk_i    (clk),
    .rst_ni   (running),
    .card_i   (write),
    .card_o   (write_answer),
    .awvalid_o(cl_sh_pcim_awvalid),
    .awready_i(sh_cl_pcim_awready),
    .awaddr_o (cl_sh_pcim_awaddr),
    .awlen_o  (cl_sh_pcim_awlen),
    .wvalid_o (cl_sh_pcim_wvalid),
    .wready_i (sh_cl_pcim_wready),
    .wlast_o  (cl_sh_pcim_wlast),
    .wstrb_o  (cl_sh_pcim_wstrb),
    .wdata_o  (cl_sh_pcim_wdata),
    .bvalid_i (sh_cl_pcim_bvalid),
    .berror_i (sh_cl_pcim_bresp[1])
  );

  // The shell may never acknowledge an interrupt from before a Function Level Reset.
  f2_interrupt u_interrupt (
    .clk_i         (clk),
    .rst_ni        (running && !sh_cl_flr_assert),
    .valid_i       (interrupt.valid),
    .ready_o       (interrupt_ready),
    .request_o     (interrupt_request),
    .acknowledged_i(sh_cl_apppf_irq_ack[0])
  );

  // The shell itself answers with errors while Bus Master Enable is clear, and it has the MSI-X table.
  shell_card #(.DriveMode(0)) u_shell (
    .clk_i                (clk),
    .rst_ni               (rst_main_n_sync),
    .running_o            (running),
    .bar_i                (bar_request),
    .bar_o                (bar_answer),
    .interrupt_o          (interrupt),
    .interrupt_ready_i    (interrupt_ready),
    .bus_master_i         (1'b1),
    .msix_enabled_i       (1'b0),
    .function_reset_i     (sh_cl_flr_assert),
    .function_reset_done_o(cl_sh_flr_done),
    .host_read_o          (read),
    .host_read_i          (read_answer),
    .host_write_o         (write),
    .host_write_i         (write_answer),
    .hbm_rst_ni           (apb_rst_n),
    .hbm_ready_i          (hbm_ready),
    .axi_rst_no           (axi_rst_n),
    .hbm_o                (hbm_requests),
    .hbm_i                (hbm_answers)
  );

  // AWS makes no image of a design that leaves the monitor's ports unconnected.
  cl_hbm u_hbm (
    `include "shell_hbm_ports.svh"
    .HBM_REF_CLK_0       (clk_hbm_ref),
    .APB_0_PCLK          (clk_hbm_ref),
    .APB_0_PRESET_N      (apb_rst_n),
    .APB_0_PSEL          (1'b0),
    .APB_0_PENABLE       (1'b0),
    .APB_0_PWRITE        (1'b0),
    .APB_0_PADDR         (22'b0),
    .APB_0_PWDATA        (32'b0),
    .APB_0_PRDATA        (),
    .APB_0_PREADY        (),
    .APB_0_PSLVERR       (),
    .DRAM_0_STAT_TEMP    (),
    .DRAM_0_STAT_CATTRIP (),
    .apb_complete_0      (hbm_ready[0]),
    .HBM_REF_CLK_1       (clk_hbm_ref),
    .APB_1_PCLK          (clk_hbm_ref),
    .APB_1_PRESET_N      (apb_rst_n),
    .APB_1_PSEL          (1'b0),
    .APB_1_PENABLE       (1'b0),
    .APB_1_PWRITE        (1'b0),
    .APB_1_PADDR         (22'b0),
    .APB_1_PWDATA        (32'b0),
    .APB_1_PRDATA        (),
    .APB_1_PREADY        (),
    .APB_1_PSLVERR       (),
    .DRAM_1_STAT_TEMP    (),
    .DRAM_1_STAT_CATTRIP (),
    .apb_complete_1      (hbm_ready[1]),
    .MON_APB_0_PRESET_N  (hbm_apb_preset_n_0),
    .APB_0_PSEL_MON      (hbm_apb_psel_0),
    .APB_0_PENABLE_MON   (hbm_apb_penable_0),
    .APB_0_PWRITE_MON    (hbm_apb_pwrite_0),
    .APB_0_PADDR_MON     (hbm_apb_paddr_0),
    .APB_0_PWDATA_MON    (hbm_apb_pwdata_0),
    .APB_0_PRDATA_MON    (hbm_apb_prdata_0),
    .APB_0_PREADY_MON    (hbm_apb_pready_0),
    .APB_0_PSLVERR_MON   (hbm_apb_pslverr_0),
    .MON_APB_1_PRESET_N  (hbm_apb_preset_n_1),
    .APB_1_PSEL_MON      (hbm_apb_psel_1),
    .APB_1_PENABLE_MON   (hbm_apb_penable_1),
    .APB_1_PWRITE_MON    (hbm_apb_pwrite_1),
    .APB_1_PADDR_MON     (hbm_apb_paddr_1),
    .APB_1_PWDATA_MON    (hbm_apb_pwdata_1),
    .APB_1_PRDATA_MON    (hbm_apb_prdata_1),
    .APB_1_PREADY_MON    (hbm_apb_pready_1),
    .APB_1_PSLVERR_MON   (hbm_apb_pslverr_1)
  );

  // The virtual LEDs show, from bit 0, that the card runs and that each stack of the HBM is initialized.
  (* ASYNC_REG = "TRUE" *) logic [1:0] ready_sync_q, ready_q;

  always_ff @(posedge clk) {ready_q, ready_sync_q} <= {ready_sync_q, hbm_ready};

  assign cl_sh_status_vled   = {13'b0, ready_q, running};
  assign cl_sh_id0           = `CL_SH_ID0;
  assign cl_sh_id1           = `CL_SH_ID1;
  assign cl_sh_apppf_irq_req = 16'(interrupt_request);
  assign cl_ocl_wready       = cl_ocl_awready;
  assign cl_sh_pcim_arid     = 16'(read_tag);
  assign cl_sh_pcim_bready   = 1'b1;

  // Bursts increment, and their beats have 64 bytes.
  assign {cl_sh_pcim_arburst, cl_sh_pcim_arsize, cl_sh_pcim_awburst, cl_sh_pcim_awsize} = {2{2'b01, 3'd6}};
  assign {cl_sh_pcim_arcache, cl_sh_pcim_arlock, cl_sh_pcim_arprot, cl_sh_pcim_arqos, cl_sh_pcim_aruser} = '0;
  assign {cl_sh_pcim_awcache, cl_sh_pcim_awlock, cl_sh_pcim_awprot, cl_sh_pcim_awqos, cl_sh_pcim_awuser} = '0;
  assign {cl_sh_pcim_awid, cl_sh_pcim_wid, cl_sh_pcim_wuser, cl_ocl_bresp, cl_ocl_rresp} = '0;

  // The card uses none of the shell's other ports.
  assign {cl_sda_awready, cl_sda_wready, cl_sda_bvalid, cl_sda_bresp, cl_sda_arready, cl_sda_rvalid, cl_sda_rdata, cl_sda_rresp} = '0;
  assign {cl_sh_dma_pcis_awready, cl_sh_dma_pcis_wready, cl_sh_dma_pcis_bvalid, cl_sh_dma_pcis_bid, cl_sh_dma_pcis_bresp} = '0;
  assign {cl_sh_dma_pcis_arready, cl_sh_dma_pcis_rvalid, cl_sh_dma_pcis_rid, cl_sh_dma_pcis_rdata, cl_sh_dma_pcis_rresp} = '0;
  assign {cl_sh_dma_pcis_rlast, cl_sh_dma_pcis_ruser, cl_sh_dma_wr_full, cl_sh_dma_rd_full} = '0;
  assign {cl_sh_status0, cl_sh_status1, cl_sh_status2, tdo, hbm_apb_pprot_0, hbm_apb_pstrb_0, hbm_apb_pprot_1, hbm_apb_pstrb_1} = '0;
  assign {PCIE_EP_TXP, PCIE_EP_TXN, PCIE_RP_PERSTN, PCIE_RP_TXP, PCIE_RP_TXN} = '0;

  `include "unused_ddr_template.inc"

endmodule
