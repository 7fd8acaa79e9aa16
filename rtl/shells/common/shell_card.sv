// The card on one clock, with its memory in the HBM and with its resets. A wrapper adds the way to the host.
module shell_card
  import card_pkg::*;
  import shell_pkg::*;
#(
  parameter bit DriveMode = 1
) (
  input  logic       clk_i,
  input  logic       rst_ni,
  output logic       running_o,  // The card is out of reset. The logic on its other ports shares that reset.

  input  bar_req_t   bar_i,
  output bar_rsp_t   bar_o,
  output interrupt_t interrupt_o,
  input  logic       interrupt_ready_i,
  input  logic       bus_master_i,
  input  logic       msix_enabled_i,
  input  logic       function_reset_i,  // These two are levels.
  output logic       function_reset_done_o,

  output read_req_t  host_read_o,
  input  read_rsp_t  host_read_i,
  output write_req_t host_write_o,
  input  write_rsp_t host_write_i,

  // As shell_hbm's.
  input  logic       hbm_rst_ni,
  input  logic [1:0] hbm_ready_i,
  output logic       axi_rst_no,
  output hbm_req_t   hbm_o[HbmPorts],
  input  hbm_rsp_t   hbm_i[HbmPorts]
);

  localparam int ReadPorts = read_ports(board_pkg::Ports);

  read_req_t  reads[ReadPorts];
  read_rsp_t  read_answers[ReadPorts];
  write_req_t writes[WritePorts];
  write_rsp_t write_answers[WritePorts];
  logic [4:0] unused_clocks_wanted;
  logic       function_reset, function_reset_done;

  shell_function_reset u_function_reset (
    .clk_i,
    .card_rst_ni (running_o),
    .wanted_i    (function_reset_i),
    .done_o      (function_reset_done_o),
    .card_reset_o(function_reset),
    .card_done_i (function_reset_done)
  );

  card_top #(
    .Butterflies(board_pkg::Butterflies),
    .MaxLogN    (board_pkg::MaxLogN),
    .Width      (board_pkg::Width),
    .Batch      (board_pkg::Batch),
    .Radix      (board_pkg::Radix),
    .MaxLevels  (board_pkg::MaxLevels),
    .Ports      (board_pkg::Ports)
  ) u_card (
    .clk_i,
    .engine_clk_i         (clk_i),
    .controller_clk_i     (clk_i),
    .unit_clk_i           (clk_i),
    .core_clk_i           (clk_i),
    .dma_clk_i            (clk_i),
    .clocks_wanted_o      (unused_clocks_wanted),
    .rst_ni               (running_o),
    .drive_mode_i         (DriveMode),
    .bar_i,
    .bar_o,
    .interrupt_o,
    .interrupt_ready_i,
    .bus_master_i,
    .msix_enabled_i,
    .function_reset_i     (function_reset),
    .function_reset_done_o(function_reset_done),
    .host_read_o,
    .host_read_i,
    .host_write_o,
    .host_write_i,
    .memory_read_o        (reads),
    .memory_read_i        (read_answers),
    .memory_write_o       (writes),
    .memory_write_i       (write_answers)
  );

  shell_hbm #(.ReadPorts(ReadPorts)) u_hbm (
    .clk_i,
    .rst_ni,
    .card_rst_no(running_o),
    .hbm_rst_ni,
    .hbm_ready_i,
    .axi_rst_no,
    .read_i     (reads),
    .read_o     (read_answers),
    .write_i    (writes),
    .write_o    (write_answers),
    .hbm_o,
    .hbm_i
  );

endmodule
