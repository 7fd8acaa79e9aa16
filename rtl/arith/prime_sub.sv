// a - b modulo any q, combinational. Needs a < q and b <= q.
module prime_sub #(
  parameter int Width = 64
) (
  input  logic [Width-1:0] modulus_i,
  input  logic [Width-1:0] a_i,
  input  logic [Width-1:0] b_i,
  output logic [Width-1:0] diff_o
);

  assign diff_o = a_i - b_i + (a_i < b_i ? modulus_i : '0);

endmodule
