// RingRound for a plaintext modulus of 2: c = (q - 1) * d modulo 2q, taken in [-q, q). A negative c gains
// target_i. It takes hepu_pkg::MulCycles enabled cycles, and needs q < 2^63.
module hepu_ring_round (
  input  logic                           clk_i,
  input  logic                           rst_ni,
  input  logic                           enable_i,
  input  logic [hepu_pkg::Constants-1:0] constants_i,
  input  logic [63:0]                    d_i,
  input  logic [63:0]                    target_i,
  output logic [63:0]                    rounded_o
);

  logic [63:0] modulus, target, product;

  // 2q is one bit longer than q, and has the same normalized reciprocal.
  hepu_ring_mul u_mul (
    .clk_i,
    .rst_ni,
    .enable_i,
    .constants_i({constants_i[hepu_pkg::Constants-1:71], constants_i[70:64] + 7'd1, constants_i[62:0], 1'b0}),
    .x_i        (d_i),
    .y_i        (constants_i[63:0] - 64'd1),
    .product_o  (product)
  );

  pipe_delay #(.Width(128), .Cycles(hepu_pkg::MulCycles)) u_moduli (
    .clk_i,
    .rst_ni,
    .enable_i,
    .data_i({constants_i[63:0], target_i}),
    .data_o({modulus, target})
  );

  assign rounded_o = product < modulus ? product : product - (modulus << 1) + target;

endmodule
