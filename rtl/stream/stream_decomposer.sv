// One level's digits of rotated - words, a beat in each cycle. A beat's next level must follow LevelCycles later.
(* keep_hierarchy *)
module stream_decomposer
  import stream_pkg::*;
#(
  parameter int Width       = 64,
  parameter int LevelCycles = 64
) (
  input  logic             clk_i,
  input  logic             rst_ni,
  input  level_t           level_i,
  input  logic [63:0]      rotated_i[Width],
  input  logic [Width-1:0] negates_i,
  input  logic [63:0]      words_i  [Width],  // A cycle later than the others.
  output reduced_t         digits_o [Width]
);
  level_t           level_q;
  logic [63:0]      ties_q;
  logic [30:0]      half_q, lower_q, mask_q;
  logic [Width-1:0] carries, earlier_carries;
  logic [5:0]       below_q, next_top_q;
  logic [4:0]       base_log_q;
  logic [1:0]       first_q;

  // A tie carries if the next digit's top bit is set. In the last level, it carries if the rounded word counts as
  // negative, which all the kept bits below the digit and the rounding bit decide.
  always_ff @(posedge clk_i) begin
    mask_q  <= half_q | lower_q;
    half_q  <= 31'((32'd1 << base_log_q) >> 1);
    lower_q <= ~({31{1'b1}} << base_log_q) >> 1;

    ties_q     <= level_q.last ? {64{1'b1}} << level_q.rounding & ~(~64'd1 << level_q.below) : 64'd1 << next_top_q;
    below_q    <= level_q.below;
    base_log_q <= level_q.base_log;
    first_q    <= {first_q[0], level_q.below == level_q.rounding};

    next_top_q <= level_i.below + {level_i.base_log, 1'b0};
    level_q    <= level_i;
  end

  stream_delay #(.Width(Width), .Cycles(LevelCycles - 1)) u_carries (
    .clk_i, .rst_ni, .data_i(carries), .data_o(earlier_carries)
  );

  for (genvar i = 0; i < Width; i++) begin : g_lane
    logic signed [31:0] digit;

    stream_digit u_digit (
      .clk_i,
      .rotated_i(rotated_i[i]),
      .negates_i(negates_i[i]),
      .word_i   (words_i[i]),
      .below_i  (below_q),
      .ties_i   (ties_q),
      .half_i   (half_q),
      .lower_i  (lower_q),
      .first_i  (first_q[1]),
      .carry_i  (earlier_carries[i]),
      .mask_i   (mask_q),
      .carry_o  (carries[i]),
      .digit_o  (digit)
    );
    assign digits_o[i] = reduced_t'(digit);
  end
endmodule
