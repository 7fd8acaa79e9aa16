// The integrated butterfly: both kinds around one multiplier, modulo p.
//
//   forward (Cooley-Tukey):     x = a + b * w    y = a - b * w
//   inverse (Gentleman-Sande):  x = a + b        y = (b - a) * w
//
// The inverse takes b - a because each inverse twiddle is minus a forward one, so one table serves both.
// Either kind takes goldilocks_pkg::ButterflyLatency cycles, so the kind may change in any cycle.
module butterfly (
  input  logic        clk_i,
  input  logic        inverse_i,
  input  logic [63:0] a_i,
  input  logic [63:0] b_i,
  input  logic [63:0] w_i,
  output logic [63:0] x_o,
  output logic [63:0] y_o
);

  localparam int MulLatency = goldilocks_pkg::MulLatency;

  logic [63:0] pre_sum, pre_diff, addend_q, factor_q, w_q;
  logic [63:0] addend, product, post_sum, post_diff;
  logic [MulLatency:0] inverse_q;

  mod_add u_pre_add (.a_i, .b_i, .sum_o(pre_sum));
  mod_sub u_pre_sub (.a_i(b_i), .b_i(a_i), .diff_o(pre_diff));

  always_ff @(posedge clk_i) begin
    inverse_q <= {inverse_q[MulLatency-1:0], inverse_i};
    addend_q  <= inverse_i ? pre_sum : a_i;
    factor_q  <= inverse_i ? pre_diff : b_i;
    w_q       <= w_i;
  end

  mod_mul u_mul (.clk_i, .a_i(factor_q), .b_i(w_q), .product_o(product));
  delay_line #(.Cycles(MulLatency)) u_addend (.clk_i, .data_i(addend_q), .data_o(addend));

  mod_add u_post_add (.a_i(addend), .b_i(product), .sum_o(post_sum));
  mod_sub u_post_sub (.a_i(addend), .b_i(product), .diff_o(post_diff));

  always_ff @(posedge clk_i) begin
    x_o <= inverse_q[MulLatency] ? addend : post_sum;
    y_o <= inverse_q[MulLatency] ? product : post_diff;
  end

endmodule
