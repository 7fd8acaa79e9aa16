// One of the four words in a beat, for one sample's key switch. It multiplies a word from each port by that port's factor, and adds the
// products to a sum in its RAM. On the 32-bit torus, it takes two words side by side.
//
// A beat's sum is written 5 + log2 Ports cycles after its words arrive. Its read is due three cycles before that, and
// `first_i` two.
(* keep_hierarchy *)
module card_row_sum
  import card_pkg::*;
#(
  parameter int Ports = 4
) (
  input  logic                       clk_i,
  input  logic                       enable_i,
  input  logic                       wide_i,
  input  logic    [Ports-1:0][63:0]  words_i,
  input  factor_t [Ports-1:0]        factors_i,
  input  logic    [LogRowBeats-1:0]  read_beat_i,
  output logic    [63:0]             stored_o,
  input  logic                       first_i,
  input  logic                       write_i,
  input  logic    [LogRowBeats-1:0]  write_beat_i
);
  localparam int FactorBits = $bits(factor_t), LowBits = 32 + FactorBits + $clog2(Ports);
  typedef logic signed [LowBits-1:0] low_t;

  // A tree of adders, whose node i has the children 2i and 2i + 1. The low dwords' products keep their top bits.
  for (genvar i = 1; i < 2 * Ports; i++) begin : g_node
    low_t        low_q;
    logic [31:0] high_q;

    if (i < Ports) begin : g_sum
      always_ff @(posedge clk_i) begin
        if (enable_i) {low_q, high_q} <= {g_node[2*i].low_q + g_node[2*i+1].low_q, g_node[2*i].high_q + g_node[2*i+1].high_q};
      end
    end else begin : g_product
      logic        [63:0]            word_q;
      factor_t                       factor_q;
      logic signed [23+FactorBits:0] at0_q;
      logic signed [7+FactorBits:0]  at24_q;
      logic        [31:0]            at32_q;
      logic        [7:0]             at56_q;

      always_ff @(posedge clk_i) begin
        if (enable_i) begin
          low_q    <= {(LowBits - 24)'(at24_q) + (LowBits - 24)'($signed(at0_q[$high(at0_q):24])), at0_q[23:0]};
          high_q   <= {at32_q[31:24] + at56_q, at32_q[23:0]};
          at0_q    <= $bits(at0_q)'($signed({1'b0, word_q[23:0]})) * $bits(at0_q)'(factor_q);
          at24_q   <= $bits(at24_q)'($signed({1'b0, word_q[31:24]})) * $bits(at24_q)'(factor_q);
          at32_q   <= 32'($signed({1'b0, word_q[55:32]})) * 32'(factor_q);
          at56_q   <= word_q[63:56] * factor_q[7:0];
          word_q   <= words_i[i-Ports];
          factor_q <= factors_i[i-Ports];
        end
      end
    end
  end

  logic [63:0] products_q, sum_q;
  logic        first_q;

  always_ff @(posedge clk_i) begin
    if (enable_i) begin
      sum_q      <= add_words(products_q, first_q ? '0 : stored_o, wide_i);
      first_q    <= first_i;
      products_q <= {g_node[1].high_q + (wide_i ? 32'(g_node[1].low_q >>> 32) : '0), g_node[1].low_q[31:0]};
    end
  end

  lane_ram #(.AddrWidth(LogRowBeats), .InBlocks(1)) u_sums (
    .clk_i,
    .write_i,
    .write_addr_i(write_beat_i),
    .write_data_i(sum_q),
    .read_addr_i (read_beat_i),
    .read_data_o (stored_o)
  );
endmodule
