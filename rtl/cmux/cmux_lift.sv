// Takes a residue modulo p = 2^64 - 2^32 + 1 to the torus, in two cycles. On the 32-bit torus that is the low bits
// of its centred value. On the 64-bit one it is the residue times 2^64 / p, rounded.
module cmux_lift #(
  parameter int Bits = 64
) (
  input  logic            clk_i,
  input  logic            wide_i,
  input  logic [63:0]     residue_i,
  output logic [Bits-1:0] torus_o
);

  localparam logic [63:0] P = goldilocks_pkg::P;

  // With e = 2^32 - 1, the quotient is s + (s * e + p / 2) / p, and 2^64 = p + e folds that numerator once.
  logic [95:0] numerator_q;
  logic [64:0] folded;
  logic [63:0] residue_q, wide;
  logic [31:0] narrow;

  assign folded = 65'(numerator_q[63:0]) + 65'({numerator_q[95:64], 32'b0}) - 65'(numerator_q[95:64]);
  assign wide   = residue_q + 64'(numerator_q[95:64]) + 64'(folded >= 65'(P));
  assign narrow = residue_q[31:0] - 32'(residue_q > P >> 1);

  always_ff @(posedge clk_i) begin
    torus_o     <= Bits'((Bits == 64 && wide_i ? wide : {narrow, 32'b0}) >> (64 - Bits));
    numerator_q <= {residue_i, 32'b0} - 96'(residue_i) + 96'(P[63:1]);
    residue_q   <= residue_i;
  end

endmodule
