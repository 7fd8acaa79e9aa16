// Takes the lowest signed digit off what torus_round gave, as a residue. Combinational. Needs 2^base_log_i <= 2q.
module torus_digit #(
  parameter int Bits  = 32,
  parameter int Width = 64
) (
  input  logic [4:0]       base_log_i,
  input  logic [Width-1:0] modulus_i,
  input  logic [Bits-1:0]  rest_i,
  output logic [Bits-1:0]  rest_o,
  output logic [Width-1:0] digit_o
);

  logic [30:0]     mask, half, digit;
  logic [Bits-1:0] above;
  logic            carry;

  assign mask  = ~({31{1'b1}} << base_log_i);
  assign half  = mask ^ mask >> 1;
  assign digit = rest_i[30:0] & mask;
  assign above = $signed(rest_i) >>> base_log_i;

  // A digit of exactly half the base carries if the next digit's top bit is set.
  assign carry   = (digit & half) != '0 && (digit != half || (above[30:0] & half) != '0);
  assign rest_o  = above + Bits'(carry);
  assign digit_o = Width'(digit) + (carry ? modulus_i + ~(Width'(mask)) : '0);

endmodule
