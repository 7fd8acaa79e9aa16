// The batch's accumulators. A word's lane is the top bits of its index, and its row the rest, after the number of its
// polynomial. There are three copies, since each cycle reads rotated words, plain words, and words to add to.
(* keep_hierarchy *)
module stream_accumulators
  import stream_pkg::*;
#(
  parameter  int LogN     = 11,
  parameter  int LogWidth = 6,
  parameter  int RowBits  = 9,
  localparam int Width    = 2 ** LogWidth
) (
  input  logic               clk_i,
  // A row of X^rotation times its polynomial follows after RamLatency + 1 cycles and the rotator's. Its words still need
  // their signs. The plain row comes a cycle after it.
  input  logic [RowBits-1:0] row_i,
  input  logic [LogN:0]      rotation_i,
  output logic [63:0]        rotated_o[Width],
  output logic [Width-1:0]   negates_o,
  output logic [63:0]        words_o[Width],
  input  logic [RowBits-1:0] old_row_i,
  output logic [63:0]        old_words_o[Width],  // After RamLatency cycles.
  input  logic               write_i,
  input  logic [RowBits-1:0] write_row_i,
  input  logic [63:0]        write_words_i[Width]
);
  localparam int LogBeats = LogN - LogWidth, Rotating = rotator_latency(LogWidth);

  logic [63:0]         unrotated[Width];
  logic [RowBits-1:0]  rotated_row_q, plain_row;
  logic [LogN:0]       source;  // The index, modulo 2N, of the word that goes to lane 0.
  logic [LogWidth:0]   lane_q, sign_lane;
  logic [LogWidth-1:0] amount;

  assign source = (LogN + 1)'(row_i[LogBeats-1:0]) - rotation_i;

  always_ff @(posedge clk_i) begin
    rotated_row_q <= {row_i[RowBits-1:LogBeats], source[LogBeats-1:0]};
    lane_q        <= source[LogN:LogBeats];
    for (int i = 0; i < Width; i++) negates_o[i] <= 1'((sign_lane + (LogWidth + 1)'(i)) >> LogWidth);
  end

  delay_line #(.Width(LogWidth), .Cycles(RamLatency)) u_amount (.clk_i, .data_i(lane_q[LogWidth-1:0]), .data_o(amount));
  delay_line #(.Width(LogWidth + 1), .Cycles(RamLatency + Rotating - 1)) u_signs (.clk_i, .data_i(lane_q), .data_o(sign_lane));
  delay_line #(.Width(RowBits), .Cycles(Rotating + 2)) u_plain_row (.clk_i, .data_i(row_i), .data_o(plain_row));

  stream_rotator #(.LogLanes(LogWidth)) u_rotator (.clk_i, .amount_i(amount), .lanes_i(unrotated), .lanes_o(rotated_o));

  for (genvar i = 0; i < Width; i++) begin : g_lane
    for (genvar copy = 0; copy < 3; copy++) begin : g_copy
      logic [63:0] word;
      lane_ram #(.AddrWidth(RowBits)) u_ram (
        .clk_i,
        .write_i,
        .write_addr_i(write_row_i),
        .write_data_i(write_words_i[i]),
        .read_addr_i (copy == 0 ? rotated_row_q : copy == 1 ? plain_row : old_row_i),
        .read_data_o (word)
      );
    end

    assign unrotated[i]   = g_copy[0].word;
    assign words_o[i]     = g_copy[1].word;
    assign old_words_o[i] = g_copy[2].word;
  end
endmodule
