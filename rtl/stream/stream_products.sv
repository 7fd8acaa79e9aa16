// The products of the digits' spectra with the key. The lanes' buffer of the key is a ring of rows. A step that keeps its
// key leaves the rows for the next step, and any other frees each beat as it reads it.
(* keep_hierarchy *)
module stream_products
  import stream_pkg::*;
#(
  parameter int Width    = 64,
  parameter int LogBeats = 5,  // Of a polynomial.
  parameter int LogRows  = 4   // Of the largest key. The buffer holds two of those.
) (
  input  logic                 clk_i,
  input  logic                 rst_ni,
  input  logic                 key_valid_i,
  output logic                 key_ready_o,
  input  logic [128*Width-1:0] key_i,
  output logic                 row_arrived_o,
  input  row_t                 row_i,  // RamLatency cycles before its beat.
  input  part_t                x0_i[Width],
  input  part_t                x1_i[Width],
  output logic                 valid_o,
  output reduced_t             x0_o[Width],
  output reduced_t             x1_o[Width]
);
  localparam int LogDepth = LogRows + 1 + LogBeats;

  row_t                 reading_row, written_row;
  logic [LogDepth:0]    held_q;
  logic [LogDepth-1:0]  tail_q, head_q, first_q;
  logic [LogBeats-1:0]  beat_q, leaving_beat_q, read_address, write_address_q;
  logic                 takes, writes_q, frees, ends, first_row, leaves, second, unused;

  assign key_ready_o = !held_q[LogDepth];
  assign takes       = key_valid_i && key_ready_o;
  assign frees       = row_i.valid && !row_i.keeps_key;
  assign ends        = row_i.valid && row_i.last_row && head_q[LogBeats-1:0] == '1;

  always_ff @(posedge clk_i) begin
    writes_q      <= takes;
    row_arrived_o <= writes_q && tail_q[LogBeats-1:0] == '1;
    if (writes_q) tail_q <= tail_q + 1'b1;
    if (takes != frees) held_q <= takes ? held_q + 1'b1 : held_q - 1'b1;
    if (row_i.valid) head_q <= ends && row_i.keeps_key ? first_q : head_q + 1'b1;
    if (ends && !row_i.keeps_key) first_q <= head_q + 1'b1;
    if (reading_row.valid) beat_q <= beat_q + 1'b1;
    if (leaves) leaving_beat_q <= leaving_beat_q + 1'b1;
    if (written_row.valid) write_address_q <= write_address_q + 1'b1;
    if (!rst_ni) {writes_q, row_arrived_o, tail_q, held_q, head_q, first_q, beat_q, leaving_beat_q, write_address_q} <= '0;
  end

  // A step's first row reads no sums, so the second column of the step before can leave during it.
  assign read_address = leaves ? leaving_beat_q : beat_q;
  assign unused       = ^{reading_row, written_row};

  // These follow the cycles of stream_mac's inputs.
  stream_delay #(.Width($bits(row_t)), .Cycles(RamLatency + 3)) u_reading (.clk_i, .rst_ni, .data_i(row_i), .data_o(reading_row));
  stream_delay #(.Cycles(2)) u_first_row (.clk_i, .rst_ni, .data_i(reading_row.first_row), .data_o(first_row));
  stream_delay #(.Width($bits(row_t)), .Cycles(4)) u_written (.clk_i, .rst_ni, .data_i(reading_row), .data_o(written_row));
  stream_delay #(.Cycles(2 ** LogBeats)) u_leaves (
    .clk_i, .rst_ni, .data_i(reading_row.valid && reading_row.last_row), .data_o(leaves)
  );
  stream_delay #(.Cycles(4)) u_second (.clk_i, .rst_ni, .data_i(leaves), .data_o(second));
  stream_delay #(.Cycles(MacLatency - 7)) u_valid (
    .clk_i, .rst_ni, .data_i(written_row.valid && written_row.last_row || second), .data_o(valid_o)
  );

  for (genvar i = 0; i < Width; i++) begin : g_lane
    stream_mac #(.LogBeats(LogBeats), .LogRows(LogRows)) u_mac (
      .clk_i,
      .x0_i           (x0_i[i]),
      .x1_i           (x1_i[i]),
      .key0_i         (key_i[64*i+:64]),
      .key1_i         (key_i[64*(Width+i)+:64]),
      .writes_key_i   (writes_q),
      .key_tail_i     (tail_q),
      .key_head_i     (head_q),
      .read_address_i (read_address),
      .first_row_i    (first_row),
      .writes_i       (written_row.valid),
      .write_address_i(write_address_q),
      .second_i       (second),
      .x0_o           (x0_o[i]),
      .x1_o           (x1_o[i])
    );
  end

`ifndef SYNTHESIS
  TheKeyIsThere : assert property (@(posedge clk_i) disable iff (!rst_ni) row_i.valid |-> held_q != '0);
  OnlyAFirstRowMeetsALeavingColumn : assert property (@(posedge clk_i) disable iff (!rst_ni) leaves && reading_row.valid |-> reading_row.first_row);
`endif
endmodule
