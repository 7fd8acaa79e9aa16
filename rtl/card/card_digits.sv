// The key switch's decomposition. For each group of mask words it gives, level by level, minus their digits.
(* keep_hierarchy *)
module card_digits
  import card_pkg::*;
#(
  parameter int Words = 4  // In a group.
) (
  input  logic                clk_i,
  input  logic                rst_ni,
  input  keys_t               keys_i,
  input  logic                word_valid_i,
  output logic                word_ready_o,
  input  logic    [63:0]      word_i,
  output logic                valid_o,
  input  logic                ready_i,
  output factor_t [Words-1:0] factors_o
);
  localparam int LogWords = $clog2(Words);
  localparam logic [LogWords-1:0] LastWord = LogWords'(Words - 1);

  logic [63:0]                      rests_q[Words];
  logic [63:0]                      rounded, rest_q, rest, digit;
  logic [7:0]                       levels_q;  // Those that are left, or 0 while words are rounded.
  logic [LogWords-1:0]              fed_q, got_q;
  logic [core_pkg::RoundCycles-1:0] rounding_q;
  logic [core_pkg::DigitCycles:0]   splitting_q;
  logic                             all_fed_q, takes, splits, was_rounded, was_split, unused;

  assign word_ready_o = levels_q == '0 && !all_fed_q;
  assign takes        = word_ready_o && word_valid_i;
  assign splits       = levels_q != '0 && !all_fed_q && !valid_o;
  assign was_rounded  = rounding_q[$high(rounding_q)];
  assign was_split    = splitting_q[$high(splitting_q)];
  assign unused       = ^{keys_i, digit};

  torus_round_pipe #(.Bits(64)) u_round (
    .clk_i,
    .enable_i(takes || rounding_q != '0),
    .kept_i  (keys_i.ks_kept[5:0]),
    .word_i,
    .rest_o  (rounded)
  );

  torus_digit_pipe #(.Bits(64)) u_digit (
    .clk_i,
    .enable_i  (splitting_q != '0),
    .base_log_i(keys_i.ks_base_log[4:0]),
    .modulus_i (64'b0),
    .rest_i    (rest_q),
    .rest_o    (rest),
    .digit_o   (digit)
  );

  always_ff @(posedge clk_i) begin
    if (ready_i) valid_o <= 1'b0;
    if (splits) rest_q <= rests_q[fed_q];
    if (takes || splits) {all_fed_q, fed_q} <= fed_q == LastWord ? {1'b1, LogWords'(0)} : {1'b0, fed_q + 1'b1};
    if (was_split) factors_o <= {-factor_t'(digit), factors_o[Words-1:1]};
    if (was_rounded || was_split) begin
      rests_q[got_q] <= was_split ? rest : rounded;
      got_q          <= got_q == LastWord ? '0 : got_q + 1'b1;
      if (got_q == LastWord) {all_fed_q, levels_q} <= {1'b0, was_split ? levels_q - 1'b1 : keys_i.ks_levels};
      if (got_q == LastWord && was_split) valid_o <= 1'b1;
    end
    rounding_q  <= $bits(rounding_q)'({rounding_q, takes});
    splitting_q <= $bits(splitting_q)'({splitting_q, splits});
    if (!rst_ni) {valid_o, levels_q, fed_q, all_fed_q, got_q, rounding_q, splitting_q} <= '0;
  end

  stream_check #(.Bits($bits(factors_o))) u_output_check (
    .clk_i, .rst_ni, .tvalid_i(valid_o), .tready_i(ready_i), .payload_i(factors_o)
  );
endmodule
