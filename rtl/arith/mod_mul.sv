// a * b modulo p, one a cycle, after goldilocks_pkg::MulLatency cycles. The result is below p for any
// operands.
module mod_mul (
  input  logic        clk_i,
  input  logic [63:0] a_i,
  input  logic [63:0] b_i,
  output logic [63:0] product_o
);

  // Stage 1: the products of the 32-bit halves.
  logic [63:0] ll_q, lh_q, hl_q, hh_q;

  always_ff @(posedge clk_i) begin
    ll_q <= 64'(a_i[31:0]) * 64'(b_i[31:0]);
    lh_q <= 64'(a_i[31:0]) * 64'(b_i[63:32]);
    hl_q <= 64'(a_i[63:32]) * 64'(b_i[31:0]);
    hh_q <= 64'(a_i[63:32]) * 64'(b_i[63:32]);
  end

  // Stage 2: the whole product, {high, low}. Such a product plus two 32-bit numbers fits in 64 bits.
  logic [63:0] inner, middle, low_q, high_q;

  assign inner  = lh_q + 64'(ll_q[63:32]);
  assign middle = hl_q + 64'(inner[31:0]);

  always_ff @(posedge clk_i) begin
    low_q  <= {middle[31:0], ll_q[31:0]};
    high_q <= hh_q + 64'(inner[63:32]) + 64'(middle[63:32]);
  end

  // Stage 3: fold the high word, with 2^96 = -1 and 2^64 = 2^32 - 1.
  logic [63:0] rest_d, rest_q, fold_q;

  mod_sub u_rest (
    .a_i   (low_q),
    .b_i   (64'(high_q[63:32])),
    .diff_o(rest_d)
  );

  always_ff @(posedge clk_i) begin
    rest_q <= rest_d;
    fold_q <= {high_q[31:0], 32'b0} - 64'(high_q[31:0]);
  end

  // Stage 4: rest may exceed p, but fold <= p - 2^32, so their sum is below 2p.
  logic [63:0] product_d;

  mod_add u_sum (
    .a_i  (rest_q),
    .b_i  (fold_q),
    .sum_o(product_d)
  );

  always_ff @(posedge clk_i) product_o <= product_d;

endmodule
