// Reads bursts over AXI into a queue. A burst starts only with room for all its beats, so RREADY can stay high.
(* keep_hierarchy *)
module card_reader
  import card_pkg::*;
(
  input  logic        clk_i,
  input  logic        rst_ni,
  input  logic        burst_valid_i,
  output logic        burst_ready_o,  // Only with `burst_valid_i`.
  input  logic [63:0] address_i,
  input  logic [3:0]  len_i,
  output logic        valid_o,
  input  logic        takes_i,        // Only with `valid_o`.
  output beat_t       data_o,
  output read_req_t   axi_o,
  input  read_rsp_t   axi_i,
  // As card_source's.
  input  logic        stop_i,
  output logic        quiet_o,
  output logic        failed_o
);
  localparam int LogDepth = 9;

  logic [LogDepth:0] reserved_q, awaited_q, issued;
  logic              beats_ready;

  assign burst_ready_o = burst_valid_i && !axi_o.arvalid && !stop_i && reserved_q <= (LogDepth + 1)'(2 ** LogDepth - 16);
  assign issued        = burst_ready_o ? (LogDepth + 1)'(len_i) + 1'b1 : '0;
  assign quiet_o       = awaited_q == '0;

  always_ff @(posedge clk_i) begin
    if (axi_i.arready) axi_o.arvalid <= 1'b0;
    if (burst_ready_o) axi_o <= '{1'b1, len_i, address_i};
    reserved_q <= reserved_q + issued - (LogDepth + 1)'(takes_i);
    awaited_q  <= awaited_q + issued - (LogDepth + 1)'(axi_i.rvalid);
    if (axi_i.rvalid && axi_i.rerror) failed_o <= 1'b1;
    if (!rst_ni) {axi_o.arvalid, reserved_q, awaited_q, failed_o} <= '0;
  end

  card_fifo #(.LogDepth(LogDepth)) u_beats (
    .clk_i,
    .rst_ni,
    .valid_i(axi_i.rvalid),
    .ready_o(beats_ready),
    .data_i (axi_i.rdata),
    .valid_o,
    .ready_i(takes_i),
    .data_o
  );

  stream_check #(.Bits(68)) u_address_check (
    .clk_i,
    .rst_ni,
    .tvalid_i(axi_o.arvalid),
    .tready_i(axi_i.arready),
    .payload_i({axi_o.araddr, axi_o.arlen})
  );

`ifndef SYNTHESIS
  EveryBeatHasRoom : assert property (@(posedge clk_i) disable iff (!rst_ni) axi_i.rvalid |-> beats_ready);
  EveryBeatWasAskedFor : assert property (@(posedge clk_i) disable iff (!rst_ni) axi_i.rvalid |-> !quiet_o);
`endif
endmodule
