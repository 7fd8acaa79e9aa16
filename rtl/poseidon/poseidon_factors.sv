// LBHR's multipliers: they make all the factors of a fused transform from the twiddles of its stages, in
// (Degree - 1) * prime_pkg::BarrettCycles enabled cycles.
module poseidon_factors #(
  parameter  int Degree    = 3,
  parameter  int Width     = 64,
  localparam int Constants = prime_pkg::constants_width(Width, Width)
) (
  input  logic                                           clk_i,
  input  logic                                           enable_i,
  input  logic [Constants-1:0]                           constants_i,
  input  logic [Width*(2**Degree-1)-1:0]                 twiddles_i,
  output logic [Width*poseidon_pkg::factors(Degree)-1:0] factors_o
);

  localparam int Cycles = prime_pkg::BarrettCycles;

  // Tier t has the factors of the words whose numbers have up to t + 1 bits set.
  for (genvar t = 0; t < Degree; t++) begin : g_tier
    if (t < Degree - 1) begin : g_ring
      logic [Constants-1:0] constants;

      pipe_delay #(.Width(Constants), .Cycles(t * Cycles)) u_constants (
        .clk_i,
        .rst_ni(1'b1),
        .enable_i,
        .data_i(constants_i),
        .data_o(constants)
      );
    end

    for (genvar i = 1; i < 2 ** Degree; i++) begin : g_word
      localparam int Bits = poseidon_pkg::count_bits(i);
      localparam int Spread = poseidon_pkg::spread(Degree, i);

      for (genvar r = 0; r < (Bits <= t + 1 ? Spread : 0); r++) begin : g_factor
        logic [Width-1:0] factor;

        if (t == 0) begin : g_given
          assign factor = twiddles_i[Width*(Spread-1+r)+:Width];
        end else if (Bits <= t) begin : g_kept
          pipe_delay #(.Width(Width), .Cycles(Cycles)) u_delay (
            .clk_i,
            .rst_ni(1'b1),
            .enable_i,
            .data_i(g_tier[t-1].g_word[i].g_factor[r].factor),
            .data_o(factor)
          );
        end else begin : g_made
          localparam int Upper = i & (i - 1);
          localparam int Lower = i - Upper;
          localparam int UpperSpread = poseidon_pkg::spread(Degree, Upper);

          logic [Constants-1:0] constants;
          logic [Width-1:0]     lower;

          assign constants = g_tier[t-1].g_ring.constants;
          assign lower     = g_tier[t-1].g_word[Lower].g_factor[r].factor;

          barrett_mul #(.Width(Width)) u_mul (
            .clk_i,
            .enable_i,
            .constants_i(constants),
            .a_i        ((r & UpperSpread) != 0 ? constants[Width-1:0] - lower : lower),
            .b_i        (g_tier[t-1].g_word[Upper].g_factor[r%UpperSpread].factor),
            .product_o  (factor)
          );
        end

        if (t == Degree - 1) begin : g_done
          assign factors_o[Width*(poseidon_pkg::first_factor(Degree, i)+r)+:Width] = factor;
        end
      end
    end
  end

endmodule
