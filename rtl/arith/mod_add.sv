// a + b modulo p, combinational. Needs b <= p and a + b < 2p. The result is below p.
module mod_add (
  input  logic [63:0] a_i,
  input  logic [63:0] b_i,
  output logic [63:0] sum_o
);

  // Subtracting -b needs no 65th bit.
  mod_sub u_sub (
    .a_i,
    .b_i   (goldilocks_pkg::P - b_i),
    .diff_o(sum_o)
  );

endmodule
