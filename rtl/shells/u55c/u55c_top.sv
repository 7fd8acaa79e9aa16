// The card on an Alveo U55C, as an NVMe drive. project/ip.tcl configures the PCIe block and the HBM controller.
//
// A Function Level Reset keeps the namespace. A hot reset restarts the card, and PERST# restarts the HBM too.
module u55c_top
  import card_pkg::*;
  import shell_pkg::*;
  import u55c_pkg::*;
#(
  parameter int LogTick = 22
) (
  input  logic       pcie_clk_p,
  input  logic       pcie_clk_n,
  input  logic       pcie_perst_n,
  input  logic [7:0] pcie_rx_p,
  input  logic [7:0] pcie_rx_n,
  output logic [7:0] pcie_tx_p,
  output logic [7:0] pcie_tx_n,
  input  logic       hbm_clk_p,
  input  logic       hbm_clk_n,
  output logic       hbm_cattrip  // The board turns the FPGA's power off if this is high.
);

  stream_t     cq, cc, rq, rc;
  bar_req_t    bar_request;
  bar_rsp_t    bar_answer;
  interrupt_t  interrupt;
  read_req_t   read;
  read_rsp_t   read_answer;
  write_req_t  write;
  write_rsp_t  write_answer;
  hbm_req_t    hbm_requests[HbmPorts];
  hbm_rsp_t    hbm_answers[HbmPorts];
  logic [87:0] cq_user;
  logic [74:0] rc_user;
  logic [63:0] msix_address;
  logic [61:0] rq_user;
  logic [31:0] msix_data;
  logic [15:0] function_status;
  logic [5:0]  rq_sequence_number;
  logic [3:0]  cc_ready, rq_ready, function_resets, msix_enables, msix_masks;
  logic [2:0]  max_read_request;
  logic [1:0]  max_payload, hbm_ready, too_hot;
  logic        sys_clk, sys_clk_gt, clk, hbm_pin_clk, hbm_clk, user_reset, hot_reset, link_rst_n, apb_rst_n, axi_rst_n, running;
  logic        cq_ready, rq_reported, msix_request, msix_sent, msix_failed;
  logic        interrupt_ready, bus_master, msix_enabled, function_reset_done;

  IBUFDS_GTE4 #(.REFCLK_HROW_CK_SEL(2'b00)) u_pcie_clk (.I(pcie_clk_p), .IB(pcie_clk_n), .CEB(1'b0), .O(sys_clk_gt), .ODIV2(sys_clk));
  IBUFDS u_hbm_pin_clk (.I(hbm_clk_p), .IB(hbm_clk_n), .O(hbm_pin_clk));
  BUFG u_hbm_clk (.I(hbm_pin_clk), .O(hbm_clk));

  shell_reset_sync u_apb_reset (.clk_i(hbm_clk), .rst_ni(pcie_perst_n), .rst_no(apb_rst_n));

  always_ff @(posedge clk) link_rst_n <= !user_reset && !hot_reset;

  assign hbm_cattrip = too_hot != '0;

  u55c_bridge #(.LogTick(LogTick)) u_bridge (
    .clk_i               (clk),
    .rst_ni              (running),
    .cq_i                (cq),
    .cq_user_i           (cq_user),
    .cq_ready_o          (cq_ready),
    .cc_o                (cc),
    .cc_ready_i          (cc_ready[0]),
    .rq_o                (rq),
    .rq_user_o           (rq_user),
    .rq_ready_i          (rq_ready[0]),
    .rq_reported_i       (rq_reported),
    .rq_sequence_number_i(rq_sequence_number),
    .rc_i                (rc),
    .rc_user_i           (rc_user),
    .max_payload_i       (max_payload),
    .max_read_request_i  (max_read_request),
    .bus_master_i        (function_status[2]),
    .function_reset_i    (function_resets[0]),
    .msix_enabled_i      (msix_enables[0]),
    .msix_masked_i       (msix_masks[0]),
    .msix_request_o      (msix_request),
    .msix_address_o      (msix_address),
    .msix_data_o         (msix_data),
    .msix_sent_i         (msix_sent),
    .msix_failed_i       (msix_failed),
    .bar_o               (bar_request),
    .bar_i               (bar_answer),
    .interrupt_i         (interrupt),
    .interrupt_ready_o   (interrupt_ready),
    .bus_master_o        (bus_master),
    .msix_enabled_o      (msix_enabled),
    .read_i              (read),
    .read_o              (read_answer),
    .write_i             (write),
    .write_o             (write_answer)
  );

  shell_card #(.DriveMode(1)) u_shell (
    .clk_i                (clk),
    .rst_ni               (link_rst_n),
    .running_o            (running),
    .bar_i                (bar_request),
    .bar_o                (bar_answer),
    .interrupt_o          (interrupt),
    .interrupt_ready_i    (interrupt_ready),
    .bus_master_i         (bus_master),
    .msix_enabled_i       (msix_enabled),
    .function_reset_i     (function_resets[0]),
    .function_reset_done_o(function_reset_done),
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

  hbm_0 u_hbm (
    `include "shell_hbm_ports.svh"
    .HBM_REF_CLK_0       (hbm_clk),
    .APB_0_PCLK          (hbm_clk),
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
    .DRAM_0_STAT_CATTRIP (too_hot[0]),
    .apb_complete_0      (hbm_ready[0]),
    .HBM_REF_CLK_1       (hbm_clk),
    .APB_1_PCLK          (hbm_clk),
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
    .DRAM_1_STAT_CATTRIP (too_hot[1]),
    .apb_complete_1      (hbm_ready[1])
  );

  // Until the card runs, the block tells the host to try its configuration requests again.
  pcie4c_uscale_plus_0 u_pcie (
    .sys_clk                          (sys_clk),
    .sys_clk_gt                       (sys_clk_gt),
    .sys_reset                        (pcie_perst_n),
    .pci_exp_txn                      (pcie_tx_n),
    .pci_exp_txp                      (pcie_tx_p),
    .pci_exp_rxn                      (pcie_rx_n),
    .pci_exp_rxp                      (pcie_rx_p),
    .user_clk                         (clk),
    .user_reset                       (user_reset),
    .cfg_hot_reset_out                (hot_reset),
    .cfg_config_space_enable          (running),
    .m_axis_cq_tvalid                 (cq.valid),
    .m_axis_cq_tlast                  (cq.last),
    .m_axis_cq_tkeep                  (cq.keep),
    .m_axis_cq_tdata                  (cq.data),
    .m_axis_cq_tuser                  (cq_user),
    .m_axis_cq_tready                 (cq_ready),
    .pcie_cq_np_req                   (2'b01),
    .s_axis_cc_tvalid                 (cc.valid),
    .s_axis_cc_tlast                  (cc.last),
    .s_axis_cc_tkeep                  (cc.keep),
    .s_axis_cc_tdata                  (cc.data),
    .s_axis_cc_tuser                  (33'b0),
    .s_axis_cc_tready                 (cc_ready),
    .s_axis_rq_tvalid                 (rq.valid),
    .s_axis_rq_tlast                  (rq.last),
    .s_axis_rq_tkeep                  (rq.keep),
    .s_axis_rq_tdata                  (rq.data),
    .s_axis_rq_tuser                  (rq_user),
    .s_axis_rq_tready                 (rq_ready),
    .pcie_rq_seq_num0                 (rq_sequence_number),
    .pcie_rq_seq_num_vld0             (rq_reported),
    .m_axis_rc_tvalid                 (rc.valid),
    .m_axis_rc_tlast                  (rc.last),
    .m_axis_rc_tkeep                  (rc.keep),
    .m_axis_rc_tdata                  (rc.data),
    .m_axis_rc_tuser                  (rc_user),
    .m_axis_rc_tready                 (1'b1),
    .cfg_max_payload                  (max_payload),
    .cfg_max_read_req                 (max_read_request),
    .cfg_function_status              (function_status),
    .cfg_flr_in_process               (function_resets),
    .cfg_flr_done                     ({3'b0, function_reset_done}),
    .cfg_interrupt_msix_enable        (msix_enables),
    .cfg_interrupt_msix_mask          (msix_masks),
    .cfg_interrupt_msix_int           (msix_request),
    .cfg_interrupt_msix_address       (msix_address),
    .cfg_interrupt_msix_data          (msix_data),
    .cfg_interrupt_msi_sent           (msix_sent),
    .cfg_interrupt_msi_fail           (msix_failed),
    .cfg_link_training_enable         (1'b1),
    .cfg_power_state_change_ack       (1'b1),
    .cfg_interrupt_msix_vec_pending   (2'b0),
    .cfg_interrupt_msi_function_number(8'b0),
    .cfg_interrupt_int                (4'b0),
    .cfg_interrupt_pending            (4'b0),
    .cfg_mgmt_addr                    (10'b0),
    .cfg_mgmt_function_number         (8'b0),
    .cfg_mgmt_write                   (1'b0),
    .cfg_mgmt_write_data              (32'b0),
    .cfg_mgmt_byte_enable             (4'b0),
    .cfg_mgmt_read                    (1'b0),
    .cfg_mgmt_debug_access            (1'b0),
    .cfg_msg_transmit                 (1'b0),
    .cfg_msg_transmit_type            (3'b0),
    .cfg_msg_transmit_data            (32'b0),
    .cfg_fc_sel                       (3'b0),
    .cfg_dsn                          (64'b0),
    .cfg_err_cor_in                   (1'b0),
    .cfg_err_uncor_in                 (1'b0),
    .cfg_vf_flr_func_num              (8'b0),
    .cfg_vf_flr_done                  (1'b0),
    .cfg_pm_aspm_l1_entry_reject      (1'b0),
    .cfg_pm_aspm_tx_l0s_entry_disable (1'b0),
    .cfg_req_pm_transition_l23_ready  (1'b0),
    .cfg_hot_reset_in                 (1'b0),
    .cfg_ds_port_number               (8'b0),
    .cfg_ds_bus_number                (8'b0),
    .cfg_ds_device_number             (5'b0)
  );

endmodule
