// a - b modulo p, combinational. Needs b <= p. The result is below p if a is.
module mod_sub (
  input  logic [63:0] a_i,
  input  logic [63:0] b_i,
  output logic [63:0] diff_o
);

  // A mask, because a conditional becomes a branch that a simulator's host cannot predict.
  assign diff_o = a_i - b_i + ({64{a_i < b_i}} & goldilocks_pkg::P);

endmodule
