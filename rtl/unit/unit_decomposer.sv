// One lane of a DU: the next two digits of a torus word, in three enabled cycles.
module unit_decomposer #(
  parameter  int Width = 64,
  localparam int Bits  = unit_pkg::TorusBits
) (
  input  logic             clk_i,
  input  logic             enable_i,
  input  logic [Width-1:0] modulus_i,
  input  logic [4:0]       base_log_i,
  input  logic [4:0]       kept_i,
  input  logic             first_i,  // Start from word_i, and not from rest_i.
  input  logic [Bits-1:0]  word_i,
  input  logic [Bits-1:0]  rest_i,
  output logic [Width-1:0] low_o,
  output logic [Width-1:0] high_o,
  output logic [Bits-1:0]  rest_o
);

  logic [Bits-1:0]  rounded, whole_q, middle_d, middle_q, rest_d;
  logic [Width-1:0] low_d, low_q, high_d;

  torus_round #(.Bits(Bits)) u_round (.kept_i, .word_i, .rest_o(rounded));

  torus_digit #(.Bits(Bits), .Width(Width)) u_low (
    .base_log_i,
    .modulus_i,
    .rest_i (whole_q),
    .rest_o (middle_d),
    .digit_o(low_d)
  );

  torus_digit #(.Bits(Bits), .Width(Width)) u_high (
    .base_log_i,
    .modulus_i,
    .rest_i (middle_q),
    .rest_o (rest_d),
    .digit_o(high_d)
  );

  always_ff @(posedge clk_i) begin
    if (enable_i) begin
      low_o    <= low_q;
      high_o   <= high_d;
      rest_o   <= rest_d;
      low_q    <= low_d;
      middle_q <= middle_d;
      whole_q  <= first_i ? rounded : rest_i;
    end
  end

endmodule
