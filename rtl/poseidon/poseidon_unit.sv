// One fused core with its twiddles: it names those that it needs, and for LBHR multiplies them out.
module poseidon_unit #(
  parameter  int Degree       = 3,
  parameter  bit LowBandwidth = 0,
  parameter  int Width        = 64,
  localparam int Radix        = 2 ** Degree,
  localparam int Twiddles     = poseidon_pkg::twiddles(Degree, LowBandwidth),
  localparam int Constants    = prime_pkg::constants_width(Width, Width + Degree + 1)
) (
  input  logic                   clk_i,
  input  logic                   enable_i,
  input  logic                   inverse_i,
  input  logic [3:0]             log_n_i,

  input  logic [15:0]            root_i,
  output logic [32*Twiddles-1:0] exponents_o,
  input  logic [64*Twiddles-1:0] twiddles_i,
  input  logic [Constants-1:0]   twiddle_constants_i,  // A cycle after the twiddles.

  input  logic [1:0]             skipped_i,
  input  logic [Constants-1:0]   constants_i,
  input  logic [Width*Radix-1:0] words_i,
  output logic [Width*Radix-1:0] words_o
);

  logic [Width*Twiddles-1:0]                      twiddles_q;
  logic [Width*poseidon_pkg::factors(Degree)-1:0] factors;
  logic                                           unused;

  assign unused = ^{twiddles_i, twiddle_constants_i};

  for (genvar i = 1; i < Radix; i++) begin : g_word
    localparam int Spread = poseidon_pkg::spread(Degree, i);
    localparam int First = LowBandwidth ? Spread - 1 : poseidon_pkg::first_factor(Degree, i);

    for (genvar r = 0; r < (LowBandwidth && (i & (i - 1)) != 0 ? 0 : Spread); r++) begin : g_twiddle
      logic [15:0] exponent;

      assign exponent = 16'(i) * (root_i + (16'(r) << (log_n_i - 4'(Degree - 1))));
      assign exponents_o[32*(First+r)+:32] = core_pkg::power(inverse_i ? -exponent : exponent, 1'b0);

      always_ff @(posedge clk_i) begin
        if (enable_i) twiddles_q[Width*(First+r)+:Width] <= twiddles_i[64*(First+r)+:Width];
      end
    end
  end

  if (LowBandwidth) begin : g_lbhr
    poseidon_factors #(.Degree(Degree), .Width(Width)) u_factors (
      .clk_i,
      .enable_i,
      .constants_i({twiddle_constants_i[Constants-1-:Width+2], twiddle_constants_i[Width+6:0]}),
      .twiddles_i (twiddles_q),
      .factors_o  (factors)
    );
  end else begin : g_hblr
    assign factors = twiddles_q;
  end

  poseidon_fused #(.Degree(Degree), .Width(Width)) u_fused (
    .clk_i,
    .enable_i,
    .inverse_i,
    .skipped_i,
    .constants_i,
    .words_i,
    .factors_i(factors),
    .words_o
  );

endmodule
