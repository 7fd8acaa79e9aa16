// a * b / 2^Width modulo an odd q, after prime_pkg::MontgomeryCycles enabled cycles. Needs a or b below q.
// The modulus must hold steady meanwhile.
module montgomery_mul #(
  parameter int Width = 64
) (
  input  logic             clk_i,
  input  logic             enable_i,
  input  logic [Width-1:0] modulus_i,
  input  logic [Width-1:0] inverse_i,  // 1 / q modulo 2^Width.
  input  logic [Width-1:0] a_i,
  input  logic [Width-1:0] b_i,
  output logic [Width-1:0] product_o
);

  localparam int Wide = 2 * Width;

  logic [Wide-1:0]  whole_q;
  logic [Width-1:0] high_q, later_high_q, factor_q, multiple_q, product_d;

  // factor * q has the same low half as the product, so only the high halves need subtracting.
  always_ff @(posedge clk_i) begin
    if (enable_i) begin
      product_o    <= product_d;
      multiple_q   <= Width'((Wide'(factor_q) * Wide'(modulus_i)) >> Width);
      later_high_q <= high_q;
      factor_q     <= whole_q[Width-1:0] * inverse_i;
      high_q       <= whole_q[Wide-1:Width];
      whole_q      <= Wide'(a_i) * Wide'(b_i);
    end
  end

  prime_sub #(.Width(Width)) u_sub (
    .modulus_i,
    .a_i   (later_high_q),
    .b_i   (multiple_q),
    .diff_o(product_d)
  );

endmodule
