// Rounds a torus word to its top kept_i bits, as a signed number, the way tfhe-rs does before it takes digits.
// Combinational. Needs 0 < kept_i < Bits.
module torus_round #(
  parameter int Bits = 32
) (
  input  logic [$clog2(Bits)-1:0] kept_i,
  input  logic [Bits-1:0]         word_i,
  output logic [Bits-1:0]         rest_o
);

  logic [Bits-1:0] mask, half, finer, rounded;
  logic            negative;

  assign mask    = ~({Bits{1'b1}} << kept_i);
  assign half    = mask ^ mask >> 1;
  assign finer   = word_i >> ~kept_i;
  assign rounded = ((finer >> 1) + Bits'(finer[0])) & mask;

  // Exactly half of the torus counts as negative if it was reached by rounding up.
  assign negative = (rounded & half) != '0 && (finer[0] || rounded != half);
  assign rest_o   = negative ? rounded | ~mask : rounded;

endmodule
