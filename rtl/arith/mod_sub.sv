// a - b modulo p, combinational. Needs b <= p. The result is below p if a is.
module mod_sub (
  input  logic [63:0] a_i,
  input  logic [63:0] b_i,
  output logic [63:0] diff_o
);

  logic [63:0] wrapped, borrows;

  // The top bits give the borrow, where a comparison would take a second carry chain.
  assign wrapped = a_i - b_i;
  assign borrows = (~a_i & b_i) | (~(a_i ^ b_i) & wrapped);

  // A mask, because a conditional becomes a branch that a simulator's host cannot predict.
  assign diff_o = wrapped + ({64{1'(borrows >> 63)}} & goldilocks_pkg::P);

endmodule
