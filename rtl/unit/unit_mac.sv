// One lane of the MMUs and the MAU: sum = start + (digits . key) * monomial.
// The monomial comes MontgomeryCycles + 2 enabled cycles after the digits, and the start MontgomeryCycles after that.
// The sum follows in one more.
module unit_mac #(
  parameter  int Width = 64,
  localparam int Rows  = unit_pkg::Nttus
) (
  input  logic                  clk_i,
  input  logic                  enable_i,
  input  logic [Width-1:0]      modulus_i,
  input  logic [Width-1:0]      montgomery_i,
  input  logic [Width*Rows-1:0] digits_i,
  input  logic [Width*Rows-1:0] key_i,
  input  logic [Width-1:0]      monomial_i,
  input  logic [Width-1:0]      start_i,
  output logic [Width-1:0]      sum_o
);

  logic [Width*Rows-1:0] products;
  logic [Width-1:0]      dot, term, sum_d;

  for (genvar r = 0; r < Rows; r++) begin : g_row
    montgomery_mul #(.Width(Width)) u_mul (
      .clk_i,
      .enable_i,
      .modulus_i,
      .inverse_i(montgomery_i),
      .a_i      (digits_i[Width*r+:Width]),
      .b_i      (key_i[Width*r+:Width]),
      .product_o(products[Width*r+:Width])
    );
  end

  prime_sum #(.Width(Width)) u_dot (
    .clk_i,
    .enable_i,
    .modulus_i,
    .words_i(products),
    .later_i(Width'(0)),
    .sum_o  (dot)
  );

  montgomery_mul #(.Width(Width)) u_monomial (
    .clk_i,
    .enable_i,
    .modulus_i,
    .inverse_i(montgomery_i),
    .a_i      (dot),
    .b_i      (monomial_i),
    .product_o(term)
  );

  prime_add #(.Width(Width)) u_add (.modulus_i, .a_i(start_i), .b_i(term), .sum_o(sum_d));

  always_ff @(posedge clk_i) if (enable_i) sum_o <= sum_d;

endmodule
