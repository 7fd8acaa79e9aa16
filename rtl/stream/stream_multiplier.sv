// A pair of parts times any word, modulo p, after stream_pkg::MultiplierLatency cycles. Karatsuba's method needs three
// products of parts, and each of those takes four DSP slices.
(* keep_hierarchy *)
module stream_multiplier
  import stream_pkg::*;
(
  input  logic        clk_i,
  input  part_t       x0_i,
  input  part_t       x1_i,
  input  logic [63:0] word_i,
  output product_t    x0_o,
  output product_t    x1_o
);
  // Product m is of the parts 0, of the parts 1, or of the parts' sums. It is low + high f.
  for (genvar m = 0; m < 3; m++) begin : g_product
    localparam int XBits = PartBits + m / 2, WordBits = 32 + m / 2;
    localparam int MiddleBits = XBits + 1, HighBits = XBits + WordBits - 32;

    logic signed [XBits-1:0]        x_q;
    logic        [WordBits-1:0]     word_q;
    logic        [31:0]             lows_q, later_lows_q;
    logic        [WordBits-1:0]     cross_q;
    logic signed [XBits-1:0]        other_cross_q;
    logic signed [MiddleBits-1:0]   middle_q;
    logic signed [HighBits-1:0]     highs_q, later_highs_q, high_q;
    logic        [31:0]             low_q;
    logic        [HighBits+16-1:0]  upper;

    assign upper = {later_highs_q, later_lows_q[31:16]} + (HighBits + 16)'(middle_q);

    always_ff @(posedge clk_i) begin
      high_q        <= upper[HighBits+16-1:16];
      low_q         <= {upper[15:0], later_lows_q[15:0]};
      middle_q      <= MiddleBits'(other_cross_q) + MiddleBits'(cross_q);
      later_lows_q  <= lows_q;
      later_highs_q <= highs_q;
      lows_q        <= 32'(x_q[15:0]) * 32'(word_q[15:0]);
      cross_q       <= WordBits'(x_q[15:0]) * WordBits'(word_q[WordBits-1:16]);
      other_cross_q <= XBits'($signed(x_q[XBits-1:16])) * XBits'($signed({1'b0, word_q[15:0]}));
      highs_q       <= HighBits'($signed(x_q[XBits-1:16])) * HighBits'($signed({1'b0, word_q[WordBits-1:16]}));
      x_q           <= m == 0 ? XBits'(x0_i) : m == 1 ? XBits'(x1_i) : XBits'(x0_i) + XBits'(x1_i);
      word_q        <= m == 2 ? WordBits'(word_i[31:0]) + WordBits'(word_i[63:32]) : WordBits'(word_i[32*(m%2)+:32]);
    end
  end

  // The result is -m0 f^2 - m1 + m2 f. These are its coefficients of 1, f and f^2.
  product_t c0_q, c1_q, c2_q;

  always_ff @(posedge clk_i) begin
    x0_o <= c0_q - c2_q;
    x1_o <= c1_q + c2_q;
    c0_q <= product_t'(g_product[0].high_q) - product_t'({1'b0, g_product[1].low_q});
    c1_q <= product_t'({1'b0, g_product[2].low_q}) - product_t'(g_product[1].high_q);
    c2_q <= product_t'(g_product[2].high_q) - product_t'({1'b0, g_product[0].low_q});
  end
endmodule
