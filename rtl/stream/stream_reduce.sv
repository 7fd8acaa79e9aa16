// Shortens a pair of parts of up to 48 bits, in one cycle, and keeps its value modulo p.
(* keep_hierarchy *)
module stream_reduce
  import stream_pkg::*;
#(
  parameter int Bits = ProductBits
) (
  input  logic                   clk_i,
  input  logic signed [Bits-1:0] x0_i,
  input  logic signed [Bits-1:0] x1_i,
  output reduced_t               x0_o,
  output reduced_t               x1_o
);
  logic signed [Bits-33:0] high0, high1;
  logic signed [Bits-32:0] highs;

  assign high0 = x0_i[Bits-1:32];
  assign high1 = x1_i[Bits-1:32];
  assign highs = (Bits - 31)'(high0) + (Bits - 31)'(high1);

  always_ff @(posedge clk_i) begin
    x0_o <= reduced_t'({2'b0, x0_i[31:0]}) - reduced_t'(high1);
    x1_o <= reduced_t'({2'b0, x1_i[31:0]}) + reduced_t'(highs);
  end
endmodule
