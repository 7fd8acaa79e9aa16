// OF-MNTT: the transform of X^a - 1, whose word m is phi^((2m + 1)a) - 1, with no table of powers.
// Each PE finds its first words by binary exponentiation, and the rest by multiplying by a common ratio.
// Its multiplier is a ring of MontgomeryCycles words, so that many beats are under way at once.
module unit_mntt #(
  parameter int Pes   = 32,
  parameter int Width = 64
) (
  input  logic                 clk_i,
  input  logic                 rst_ni,
  input  logic                 enable_i,
  input  logic [3:0]           log_n_i,
  input  logic [Width-1:0]     modulus_i,
  input  logic [Width-1:0]     montgomery_i,
  input  logic [Width-1:0]     one_i,
  output logic [3:0]           bit_o,
  input  logic [Width-1:0]     power_i,  // phi^(2^bit_o).

  input  logic                 start_i,
  input  logic [15:0]          a_i,  // Holds steady.
  output logic                 seeded_o,  // High in the cycle before the first beat is ready.
  input  logic                 next_i,
  output logic [Width*Pes-1:0] words_o
);

  localparam int Ring = prime_pkg::MontgomeryCycles;

  logic                    seeding_q;
  logic [$clog2(Ring)-1:0] beat_q;

  assign seeded_o = seeding_q && bit_o == log_n_i && beat_q == '1;

  always_ff @(posedge clk_i) begin
    if (enable_i) begin
      {bit_o, beat_q} <= start_i ? '0 : {bit_o, beat_q} + 1'b1;
      seeding_q       <= start_i || seeding_q && !seeded_o;
    end
    if (!rst_ni) seeding_q <= 1'b0;
  end

  // The PE after the last finds the ratio, and then keeps it.
  for (genvar i = 0; i <= Pes; i++) begin : g_pe
    logic [15:0]      exponent;
    logic [Width-1:0] power;

    assign exponent = i == Pes ? 16'(2 * Ring * Pes) * a_i : 16'(2 * i + 1) * a_i + 16'(2 * Pes) * 16'(beat_q) * a_i;

    montgomery_mul #(.Width(Width)) u_mul (
      .clk_i,
      .enable_i (enable_i && (seeding_q || next_i && i != Pes)),
      .modulus_i,
      .inverse_i(montgomery_i),
      .a_i      (seeding_q && bit_o == '0 ? one_i : power),
      .b_i      (!seeding_q ? g_pe[Pes].power : exponent[bit_o] ? power_i : one_i),
      .product_o(power)
    );

    if (i < Pes) begin : g_word
      prime_sub #(.Width(Width)) u_sub (.modulus_i, .a_i(power), .b_i(one_i), .diff_o(words_o[Width*i+:Width]));
    end
  end

endmodule
