// The fused core: Degree stages of a transform on 2^Degree words, with one reduction for each output.
// It takes 2 * Degree + 6 enabled cycles. The factors come Degree cycles after the words.
//
// Products that differ only in sign are made once. Forward, a tree of additions and subtractions then shares them
// out, unreduced. The inverse is the transpose, so its tree comes before the multipliers.
// With `skipped` stages, the low bits of a word's number pick one of several smaller transforms.
module poseidon_fused #(
  parameter  int Degree    = 3,
  parameter  int Width     = 64,
  localparam int Radix     = 2 ** Degree,
  localparam int Extra     = Width + Degree + 1,
  localparam int Constants = prime_pkg::constants_width(Width, Extra)
) (
  input  logic                                           clk_i,
  input  logic                                           enable_i,
  input  logic                                           inverse_i,  // Holds steady.
  input  logic [1:0]                                     skipped_i,
  input  logic [Constants-1:0]                           constants_i,
  input  logic [Width*Radix-1:0]                         words_i,
  input  logic [Width*poseidon_pkg::factors(Degree)-1:0] factors_i,
  output logic [Width*Radix-1:0]                         words_o
);

  localparam int Wide = Width + Extra;
  localparam int Summed = Degree + 2;
  localparam int Shared = Summed + Degree;

  // What travels with the words, after each cycle.
  for (genvar c = 0; c <= Shared; c++) begin : g_cycle
    logic [Constants-1:0] constants;

    if (c == 0) begin : g_first
      assign constants = constants_i;
    end else begin : g_next
      always_ff @(posedge clk_i) if (enable_i) constants <= g_cycle[c-1].constants;
    end
  end

  for (genvar c = 0; c < Shared; c++) begin : g_mode
    logic [1:0] skipped;

    if (c == 0) begin : g_first
      assign skipped = skipped_i;
    end else begin : g_next
      always_ff @(posedge clk_i) if (enable_i) skipped <= g_mode[c-1].skipped;
    end
  end

  // Both trees join words on bit `level`, among those whose bits from `skipped` up to that one are 0.
  function automatic logic joins(input int word, input int level, input logic [1:0] skipped);
    joins = 32'(skipped) <= level && ((word & ((1 << level) - 1)) >> skipped) == 0;
  endfunction

  for (genvar l = 0; l <= Degree; l++) begin : g_before
    for (genvar j = 0; j < Radix; j++) begin : g_word
      logic [Width-1:0] word;

      if (l == 0) begin : g_first
        assign word = words_i[Width*j+:Width];
      end else begin : g_next
        localparam int Bit = 2 ** (l - 1);

        logic [Width-1:0] modulus, high, joined;

        assign modulus = g_cycle[l-1].constants[Width-1:0];
        assign high    = g_before[l-1].g_word[j|Bit].word;

        prime_sub #(.Width(Width)) u_join (
          .modulus_i(modulus),
          .a_i      (g_before[l-1].g_word[j&~Bit].word),
          .b_i      ((j & Bit) != 0 ? high : modulus - high),
          .diff_o   (joined)
        );

        always_ff @(posedge clk_i) begin
          if (enable_i) begin
            word <= inverse_i && joins(j, l - 1, g_mode[l-1].skipped) ? joined : g_before[l-1].g_word[j].word;
          end
        end
      end
    end
  end

  for (genvar j = 0; j < Radix; j++) begin : g_row
    localparam int Terms = j == 0 ? 0 : poseidon_pkg::spread(Degree, j);

    logic [Wide-1:0] sum_q;

    // A transform's first word needs no product. It brings a multiple of q that keeps the outputs positive.
    for (genvar n = 0; n <= Terms; n++) begin : g_term
      logic [Wide-1:0] total;

      if (n == 0 && j >= Radix / 2) begin : g_none
        assign total = '0;
      end else if (n == 0) begin : g_first
        always_ff @(posedge clk_i) begin
          if (enable_i) begin
            total <= j >> g_mode[Degree].skipped != 0 ? '0 :
                {1'b0, g_cycle[Degree].constants[Width-1:0], Degree'(0), g_before[Degree].g_word[j].word};
          end
        end
      end else begin : g_product
        logic [4*Width-1:0] words, factors;
        logic [2*Width-1:0] product_q;

        for (genvar d = 0; d < 4; d++) begin : g_skipped
          localparam int Power = j >> d << d;
          localparam int Above = poseidon_pkg::lowest_bit(Power) + 1;

          if (d < Degree && Power != 0 && n <= Radix >> Above) begin : g_used
            localparam int Word = (n - 1) << Above | j % 2 ** Above;
            localparam int Forward = poseidon_pkg::first_factor(Degree, Word >> d << d) +
                poseidon_pkg::reversed(j >> Above, Degree - Above);
            localparam int Inverse = poseidon_pkg::first_factor(Degree, Power) +
                poseidon_pkg::reversed(n - 1, Degree - Above);

            assign words[Width*d+:Width]   = g_before[Degree].g_word[Word].word;
            assign factors[Width*d+:Width] = inverse_i ? factors_i[Width*Inverse+:Width] :
                factors_i[Width*Forward+:Width];
          end else begin : g_idle
            assign words[Width*d+:Width]   = '0;
            assign factors[Width*d+:Width] = '0;
          end
        end

        function automatic logic [2*Width-1:0] pick(input logic [4*Width-1:0] choices, input logic [1:0] skipped);
          pick = {Width'(0), skipped[1] ? (skipped[0] ? choices[3*Width+:Width] : choices[2*Width+:Width]) :
                                          (skipped[0] ? choices[Width+:Width] : choices[0+:Width])};
        endfunction

        always_ff @(posedge clk_i) begin
          if (enable_i) product_q <= pick(words, g_mode[Degree].skipped) * pick(factors, g_mode[Degree].skipped);
        end

        assign total = g_term[n-1].total + Wide'(product_q);
      end
    end

    always_ff @(posedge clk_i) if (enable_i) sum_q <= g_term[Terms].total;
  end

  for (genvar l = 0; l <= Degree; l++) begin : g_after
    for (genvar j = 0; j < Radix; j++) begin : g_word
      logic [Wide-1:0] word;

      if (l == 0) begin : g_first
        assign word = g_row[j].sum_q;
      end else begin : g_next
        localparam int Level = Degree - l;
        localparam int Bit = 2 ** Level;

        always_ff @(posedge clk_i) begin
          if (enable_i) begin
            if (inverse_i || !joins(j, Level, g_mode[Summed+l-1].skipped)) word <= g_after[l-1].g_word[j].word;
            else if ((j & Bit) == 0) word <= g_after[l-1].g_word[j].word + g_after[l-1].g_word[j|Bit].word;
            else word <= g_after[l-1].g_word[j&~Bit].word - g_after[l-1].g_word[j].word;
          end
        end
      end
    end
  end

  for (genvar j = 0; j < Radix; j++) begin : g_output
    barrett_reduce #(.Width(Width), .Extra(Extra)) u_reduce (
      .clk_i,
      .enable_i,
      .constants_i(g_cycle[Shared].constants),
      .value_i    (g_after[Degree].g_word[j].word),
      .residue_o  (words_o[Width*j+:Width])
    );
  end

endmodule
