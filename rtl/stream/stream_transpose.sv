// Swaps a word's lane with the top LogLanes bits of its beat's number, within each run of 2^LogBeats beats. A run must
// arrive without a pause, and leaves after stream_pkg::transpose_latency cycles. The words are stored skewed, so that
// each RAM sees one write and one read in a cycle.
(* keep_hierarchy *)
module stream_transpose
  import stream_pkg::*;
#(
  parameter  int LogLanes = 4,
  parameter  int LogBeats = 4,
  localparam int Lanes    = 2 ** LogLanes
) (
  input  logic                   clk_i,
  input  logic                   rst_ni,
  input  logic                   valid_i,
  input  logic [ReducedBits-1:0] lanes_i[Lanes],
  output logic [ReducedBits-1:0] lanes_o[Lanes]
);
  localparam int Rotating = rotator_latency(LogLanes);

  // The top bit of a count chooses the half of the RAMs.
  logic [LogBeats:0]      arrived_q, write_address, read_q;
  logic [LogLanes-1:0]    read_lane;
  logic [ReducedBits-1:0] skewed[Lanes], stored[Lanes];
  logic                   writes, reads;

  always_ff @(posedge clk_i) begin
    arrived_q <= rst_ni ? arrived_q + (LogBeats + 1)'(valid_i) : '0;
    read_q    <= rst_ni ? read_q + (LogBeats + 1)'(reads) : '0;
  end

  stream_rotator #(.LogLanes(LogLanes), .Bits(ReducedBits)) u_skew (
    .clk_i,
    .amount_i(-arrived_q[LogBeats-1-:LogLanes]),
    .lanes_i,
    .lanes_o (skewed)
  );

  delay_line #(.Width(LogBeats + 1), .Cycles(Rotating)) u_address (.clk_i, .data_i(arrived_q), .data_o(write_address));
  stream_delay #(.Cycles(Rotating)) u_writes (.clk_i, .rst_ni, .data_i(valid_i), .data_o(writes));
  stream_delay #(.Cycles(2 ** LogBeats)) u_reads (.clk_i, .rst_ni, .data_i(writes), .data_o(reads));

  for (genvar i = 0; i < Lanes; i++) begin : g_bank
    logic [LogBeats:0] address;

    always_comb begin
      address                       = read_q;
      address[LogBeats-1-:LogLanes] = LogLanes'(i) - read_q[LogBeats-1-:LogLanes];
    end

    block_ram #(.Width(ReducedBits), .AddrWidth(LogBeats + 1), .OutputRegister(1)) u_ram (
      .clk_i,
      .write_i     (writes),
      .write_addr_i(write_address),
      .write_data_i(skewed[i]),
      .read_i      (1'b1),
      .read_addr_i (address),
      .read_data_o (stored[i])
    );
  end

  delay_line #(.Width(LogLanes), .Cycles(RamLatency)) u_lane (
    .clk_i,
    .data_i(read_q[LogBeats-1-:LogLanes]),
    .data_o(read_lane)
  );

  stream_rotator #(.LogLanes(LogLanes), .Bits(ReducedBits)) u_unskew (
    .clk_i,
    .amount_i(read_lane),
    .lanes_i (stored),
    .lanes_o
  );
endmodule
