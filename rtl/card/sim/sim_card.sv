// The card in its simulator: with memory, a host and firmware around it, and plain ports for model.cc.
// The inputs are registered, since Verilator would otherwise work out all that depends on them at every edge.
module sim_card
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
  input  logic        clk_i,
  input  logic        engine_clk_i,
  input  logic        controller_clk_i,
  input  logic        unit_clk_i,
  input  logic        core_clk_i,
  input  logic        dma_clk_i,
  output logic [4:0]  clocks_wanted_o,
  input  logic        rst_ni,

  input  logic [63:0] context_i,
  input  logic        drive_mode_i,
  input  logic [31:0] memory_latency_i,
  input  logic [31:0] host_latency_i,
  input  logic [7:0]  stalls_i,
  input  logic        silent_i,

  input  logic        bus_master_i,
  input  logic        function_reset_i,
  output logic        function_reset_done_o,

  // An access to BAR 0 starts with one cycle of `reads_i` or `writes_i`.
  input  logic        reads_i,
  input  logic        writes_i,
  input  logic [13:0] address_i,
  input  logic [31:0] data_i,
  output logic        answered_o,
  output logic [31:0] answer_o,

  output logic        interrupt_o,
  output logic [2:0]  vector_o
);

  import "DPI-C" function void card_firmware(input longint owner, input bit controller, input int line, output bit [255:0] data);

  localparam int ReadPorts = read_ports(Ports);

  bar_req_t    bar_request;
  bar_rsp_t    bar_answer;
  interrupt_t  interrupt;
  read_req_t   host_read, memory_read[ReadPorts];
  read_rsp_t   host_read_answer, memory_read_answer[ReadPorts];
  write_req_t  host_write, memory_write[WritePorts];
  write_rsp_t  host_write_answer, memory_write_answer[WritePorts];
  logic [31:0] now_q;
  logic        rst_nq, drive_mode_q, bus_master_q, function_reset_q, takes_interrupt_q, unused;

  initial begin
    for (int line = 0; line < $size(u_card.g_processor[0].u_processor.u_rom.lines); line++) begin
      bit [255:0] data;
      card_firmware(context_i, 1'b0, line, data);
      u_card.g_processor[0].u_processor.u_rom.lines[line] = data;
      card_firmware(context_i, 1'b1, line, data);
      u_card.g_processor[1].u_processor.u_rom.lines[line] = data;
    end
  end

  assign answered_o  = bar_answer.bvalid && bar_request.bready || bar_answer.rvalid && bar_request.rready;
  assign answer_o    = bar_answer.rdata;
  assign interrupt_o = interrupt.valid && takes_interrupt_q;
  assign vector_o    = interrupt.data[2:0];
  assign unused      = ^interrupt;

  always_ff @(posedge clk_i) begin
    {rst_nq, drive_mode_q, bus_master_q, function_reset_q} <= {rst_ni, drive_mode_i, bus_master_i, function_reset_i};
    now_q <= now_q + 1'b1;
    {bar_request.bready, bar_request.rready, takes_interrupt_q} <= {3{stalls_i == '0 || now_q[1:0] == '0}};
    if (bar_answer.awready) bar_request.awvalid <= 1'b0;
    if (bar_answer.wready) bar_request.wvalid <= 1'b0;
    if (bar_answer.arready) bar_request.arvalid <= 1'b0;
    if (reads_i) {bar_request.arvalid, bar_request.araddr} <= {1'b1, address_i};
    if (writes_i) begin
      {bar_request.awvalid, bar_request.wvalid, bar_request.wstrb} <= '1;
      {bar_request.awaddr, bar_request.wdata} <= {address_i, data_i};
    end
    if (!rst_ni) {bar_request.awvalid, bar_request.wvalid, bar_request.arvalid, now_q} <= '0;
  end

  card_top #(
    .Butterflies    (Butterflies),
    .MaxLogN        (MaxLogN),
    .Width          (Width),
    .Batch          (Batch),
    .Radix          (Radix),
    .MaxLevels      (MaxLevels),
    .Ports          (Ports),
    .LogSilence     (21),
    .EngineImage    (""),
    .ControllerImage("")
  ) u_card (
    .clk_i,
    .engine_clk_i,
    .controller_clk_i,
    .unit_clk_i,
    .core_clk_i,
    .dma_clk_i,
    .clocks_wanted_o,
    .rst_ni           (rst_nq),
    .drive_mode_i     (drive_mode_q),
    .bar_i            (bar_request),
    .bar_o            (bar_answer),
    .interrupt_o      (interrupt),
    .interrupt_ready_i(takes_interrupt_q),
    .bus_master_i     (bus_master_q),
    .msix_enabled_i   (1'b1),
    .function_reset_i (function_reset_q),
    .function_reset_done_o,
    .host_read_o      (host_read),
    .host_read_i      (host_read_answer),
    .host_write_o     (host_write),
    .host_write_i     (host_write_answer),
    .memory_read_o    (memory_read),
    .memory_read_i    (memory_read_answer),
    .memory_write_o   (memory_write),
    .memory_write_i   (memory_write_answer)
  );

  sim_port #(.IsHost(1)) u_host (
    .clk_i    (dma_clk_i),
    .rst_ni   (rst_nq),
    .context_i,
    .now_i    (now_q),
    .latency_i(host_latency_i),
    .stalls_i,
    .silent_i (1'b0),
    .read_i   (host_read),
    .read_o   (host_read_answer),
    .write_i  (host_write),
    .write_o  (host_write_answer)
  );

  for (genvar port = 0; port < ReadPorts; port++) begin : g_memory
    write_rsp_t write_answer;

    sim_port #(.Writes(port < WritePorts)) u_port (
      .clk_i    (port < 2 ? dma_clk_i : unit_clk_i),
      .rst_ni   (rst_nq),
      .context_i,
      .now_i    (now_q),
      .latency_i(memory_latency_i),
      .stalls_i,
      .silent_i,
      .read_i   (memory_read[port]),
      .read_o   (memory_read_answer[port]),
      .write_i  (memory_write[port%WritePorts]),
      .write_o  (write_answer)
    );

    if (port < WritePorts) begin : g_writes
      assign memory_write_answer[port] = write_answer;
    end else begin : g_no_writes
      logic unused_answer;
      assign unused_answer = ^write_answer;
    end
  end

endmodule
