// Adds four residues, and a fifth that comes a cycle later. It takes two enabled cycles.
module prime_sum #(
  parameter int Width = 64
) (
  input  logic               clk_i,
  input  logic               enable_i,
  input  logic [Width-1:0]   modulus_i,
  input  logic [4*Width-1:0] words_i,
  input  logic [Width-1:0]   later_i,
  output logic [Width-1:0]   sum_o
);

  logic [Width-1:0] low_d, high_d, low_q, high_q, both, sum_d;

  prime_add #(.Width(Width)) u_low (.modulus_i, .a_i(words_i[0+:Width]), .b_i(words_i[Width+:Width]), .sum_o(low_d));

  prime_add #(.Width(Width)) u_high (
    .modulus_i,
    .a_i  (words_i[2*Width+:Width]),
    .b_i  (words_i[3*Width+:Width]),
    .sum_o(high_d)
  );

  prime_add #(.Width(Width)) u_both (.modulus_i, .a_i(low_q), .b_i(high_q), .sum_o(both));
  prime_add #(.Width(Width)) u_sum (.modulus_i, .a_i(both), .b_i(later_i), .sum_o(sum_d));

  always_ff @(posedge clk_i) begin
    if (enable_i) begin
      sum_o  <= sum_d;
      low_q  <= low_d;
      high_q <= high_d;
    end
  end

endmodule
