// Takes the place of card_top, so that a test can start any DMA and raise any vector. It copies dwords with the card's
// own masters, and has the card's BAR and MSI-X table. copier.py has its registers.
module card_top
  import card_pkg::*;
#(
  parameter int Butterflies = 32,
  parameter int MaxLogN     = 14,
  parameter int Width       = 0,
  parameter int Batch       = 1,
  parameter int Radix       = 64,
  parameter int MaxLevels   = 8,
  parameter int Ports       = 4
) (
  input  logic       clk_i, engine_clk_i, controller_clk_i, dma_clk_i, unit_clk_i, core_clk_i, rst_ni, drive_mode_i,
  output logic [4:0] clocks_wanted_o,
  input  bar_req_t   bar_i,
  output bar_rsp_t   bar_o,
  output interrupt_t interrupt_o,
  input  logic       interrupt_ready_i, bus_master_i, msix_enabled_i, function_reset_i,
  output logic       function_reset_done_o,
  output read_req_t  host_read_o,
  input  read_rsp_t  host_read_i,
  output write_req_t host_write_o,
  input  write_rsp_t host_write_i,
  output read_req_t  memory_read_o [read_ports(Ports)],
  input  read_rsp_t  memory_read_i [read_ports(Ports)],
  output write_req_t memory_write_o[WritePorts],
  input  write_rsp_t memory_write_i[WritePorts]
);

  access_t     access;
  read_req_t   read;
  write_req_t  write;
  beat_t       data;
  logic [31:0] registers_q[8], answer_q, msix_answer;
  logic [3:0]  read_port;
  logic [2:0]  write_port;
  logic [1:0]  failed, failed_q, quiet;
  logic        busy_q, starts_q, stopping_q, valid, ready, done;

  assign read_port             = registers_q[5][3:0];
  assign write_port            = registers_q[5][6:4];
  assign host_read_o           = read_port == '1 ? read : '0;
  assign host_write_o          = write_port == '1 ? write : '0;
  assign function_reset_done_o = stopping_q && !busy_q;
  assign clocks_wanted_o       = '1;

  always_comb begin
    foreach (memory_read_o[port]) memory_read_o[port] = read_port != '1 && int'(read_port) == port ? read : '0;
    foreach (memory_write_o[port]) memory_write_o[port] = write_port != '1 && int'(write_port) == port ? write : '0;
  end

  always_ff @(posedge clk_i) begin
    answer_q <= '0;
    starts_q <= 1'b0;
    if (access.read && access.address[13:5] == 9'h40) answer_q <= registers_q[access.address[4:2]];
    if (access.read && access.address == 'h820) answer_q <= 32'({failed_q, busy_q});
    if (access.write && access.address[13:5] == 9'h40) registers_q[access.address[4:2]] <= access.data;
    if (access.write && access.address == 'h814) {busy_q, starts_q} <= '1;
    if (busy_q && (done || stopping_q && quiet == '1)) {busy_q, failed_q} <= {1'b0, failed};
    stopping_q <= function_reset_i || stopping_q && busy_q;
    if (!rst_ni) {busy_q, starts_q, stopping_q, failed_q} <= '0;
  end

  card_bar u_bar (.clk_i, .rst_ni, .bar_i, .bar_o, .access_o(access), .answer_i(answer_q | msix_answer));

  // The end of a copy raises vector 1.
  card_msix u_msix (
    .clk_i,
    .rst_ni,
    .function_reset_i,
    .enabled_i    (!drive_mode_i || msix_enabled_i && bus_master_i),
    .host_i       (access),
    .host_answer_o(msix_answer),
    .firmware_i   (busy_q && done ? access_t'({2'b01, 14'h420, 32'd2}) : access),
    .interrupt_o,
    .interrupt_ready_i
  );

  card_source #(.AddressBits(62)) u_source (
    .clk_i,
    .rst_ni       (rst_ni && busy_q),
    .range_valid_i(starts_q),
    .range_ready_o(),
    .address_i    ({registers_q[1], registers_q[0][31:2]}),
    .dwords_i     (21'(registers_q[4])),
    .valid_o      (valid),
    .ready_i      (ready),
    .data_o       (data),
    .last_o       (),
    .axi_o        (read),
    .axi_i        (read_port == '1 ? host_read_i : memory_read_i[read_port]),
    .stop_i       (stopping_q),
    .quiet_o      (quiet[0]),
    .failed_o     (failed[0])
  );

  card_sink #(.AddressBits(62)) u_sink (
    .clk_i,
    .rst_ni   (rst_ni && busy_q),
    .start_i  (starts_q),
    .address_i({registers_q[3], registers_q[2][31:2]}),
    .dwords_i (21'(registers_q[4])),
    .done_o   (done),
    .valid_i  (valid),
    .ready_o  (ready),
    .data_i   (data),
    .axi_o    (write),
    .axi_i    (write_port == '1 ? host_write_i : memory_write_i[write_port]),
    .stop_i   (stopping_q),
    .quiet_o  (quiet[1]),
    .failed_o (failed[1])
  );

endmodule
