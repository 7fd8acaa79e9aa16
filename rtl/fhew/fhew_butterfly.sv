// A processing element, of prime_pkg::MontgomeryCycles + 1 enabled cycles.
// Cooley-Tukey gives (a + bw, a - bw), and Gentleman-Sande (a + b, (a - b)w).
module fhew_butterfly #(
  parameter int Width          = 27,
  parameter bit GentlemanSande = 0
) (
  input  logic             clk_i,
  input  logic             enable_i,
  input  logic [Width-1:0] modulus_i,
  input  logic [Width-1:0] montgomery_i,
  input  logic [Width-1:0] a_i,
  input  logic [Width-1:0] b_i,
  input  logic [Width-1:0] w_i,
  output logic [Width-1:0] a_o,
  output logic [Width-1:0] b_o
);

  logic [Width-1:0] left, right, sum_d, diff_d, sum_q, diff_q, w_q, product, kept;

  prime_add #(.Width(Width)) u_add (.modulus_i, .a_i(left), .b_i(right), .sum_o(sum_d));
  prime_sub #(.Width(Width)) u_sub (.modulus_i, .a_i(left), .b_i(right), .diff_o(diff_d));

  always_ff @(posedge clk_i) begin
    if (enable_i) begin
      sum_q  <= sum_d;
      diff_q <= diff_d;
      w_q    <= w_i;
    end
  end

  montgomery_mul #(.Width(Width)) u_mul (
    .clk_i,
    .enable_i,
    .modulus_i,
    .inverse_i(montgomery_i),
    .a_i      (GentlemanSande ? diff_q : b_i),
    .b_i      (GentlemanSande ? w_q : w_i),
    .product_o(product)
  );

  pipe_delay #(.Width(Width), .Cycles(prime_pkg::MontgomeryCycles)) u_kept (
    .clk_i,
    .rst_ni(1'b1),
    .enable_i,
    .data_i(GentlemanSande ? sum_q : a_i),
    .data_o(kept)
  );

  assign left  = GentlemanSande ? a_i : kept;
  assign right = GentlemanSande ? b_i : product;
  assign a_o   = GentlemanSande ? kept : sum_q;
  assign b_o   = GentlemanSande ? product : diff_q;

endmodule
