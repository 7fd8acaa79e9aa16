// One lane of the MM and MA cores. A product takes prime_pkg::BarrettCycles enabled cycles, and a sum or a
// difference one.
module poseidon_lane #(
  parameter  int Width     = 64,
  localparam int Constants = prime_pkg::constants_width(Width, Width)
) (
  input  logic                 clk_i,
  input  logic                 enable_i,
  input  logic                 multiply_i,
  input  logic                 subtract_i,
  input  logic [Constants-1:0] constants_i,
  input  logic [Width-1:0]     a_i,
  input  logic [Width-1:0]     b_i,
  output logic [Width-1:0]     result_o
);

  logic [Width-1:0] product, sum_d, sum_q;

  barrett_mul #(.Width(Width)) u_mul (
    .clk_i,
    .enable_i (enable_i && multiply_i),
    .constants_i,
    .a_i,
    .b_i,
    .product_o(product)
  );

  prime_sub #(.Width(Width)) u_add (
    .modulus_i(constants_i[Width-1:0]),
    .a_i,
    .b_i      (subtract_i ? b_i : constants_i[Width-1:0] - b_i),
    .diff_o   (sum_d)
  );

  always_ff @(posedge clk_i) if (enable_i) sum_q <= sum_d;

  assign result_o = multiply_i ? product : sum_q;

endmodule
