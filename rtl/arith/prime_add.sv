// a + b modulo any q, combinational. Both are below q.
module prime_add #(
  parameter int Width = 64
) (
  input  logic [Width-1:0] modulus_i,
  input  logic [Width-1:0] a_i,
  input  logic [Width-1:0] b_i,
  output logic [Width-1:0] sum_o
);

  // Subtracting -b needs no carry bit.
  prime_sub #(.Width(Width)) u_sub (
    .modulus_i,
    .a_i,
    .b_i   (modulus_i - b_i),
    .diff_o(sum_o)
  );

endmodule
