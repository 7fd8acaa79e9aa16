// A whole transform of 2^Stages points in each cycle. All its twiddles are powers of two, so it has no multiplier.
(* keep_hierarchy *)
module stream_block
  import stream_pkg::*;
#(
  parameter  int Stages     = 6,
  parameter  bit Negacyclic = 0,
  parameter  bit Inverse    = 0,
  localparam int Points     = 2 ** Stages
) (
  input  logic     clk_i,
  input  reduced_t x0_i[Points],
  input  reduced_t x1_i[Points],
  output part_t    x0_o[Points],
  output part_t    x1_o[Points]
);
  if (goldilocks_pkg::twiddle(16) != 64'((256'd1 << RootShift) % 256'(goldilocks_pkg::P))) begin : g_bad_root
    $error("stream_pkg::RootShift must give the protocol's root of unity");
  end

  for (genvar s = 0; s <= Stages; s++) begin : g_stage
    for (genvar i = 0; i < Points; i++) begin : g_point
      logic signed [ReducedBits+s-1:0] x0, x1;
    end
  end

  for (genvar i = 0; i < Points; i++) begin : g_port
    assign g_stage[0].g_point[i].x0 = x0_i[i];
    assign g_stage[0].g_point[i].x1 = x1_i[i];
    assign x0_o[i]                  = part_t'(g_stage[Stages].g_point[i].x0);
    assign x1_o[i]                  = part_t'(g_stage[Stages].g_point[i].x1);
  end

  for (genvar s = 0; s < Stages; s++) begin : g_column
    localparam int Depth = Inverse ? Stages - 1 - s : s;
    localparam int Span = Points >> (Depth + 1);
    for (genvar i = 0; i < Points / 2; i++) begin : g_butterfly
      localparam int A = i / Span * 2 * Span + i % Span, B = A + Span;
      localparam int Shift = shift_of((Negacyclic ? 2 ** Depth : 0) + i / Span);
      stream_butterfly #(
        .Bits   (ReducedBits + s),
        .Shift  (Inverse ? (ShiftPeriod - Shift) % ShiftPeriod : Shift),
        .Inverse(Inverse)
      ) u_butterfly (
        .clk_i,
        .a0_i(g_stage[s].g_point[A].x0),
        .a1_i(g_stage[s].g_point[A].x1),
        .b0_i(g_stage[s].g_point[B].x0),
        .b1_i(g_stage[s].g_point[B].x1),
        .a0_o(g_stage[s+1].g_point[A].x0),
        .a1_o(g_stage[s+1].g_point[A].x1),
        .b0_o(g_stage[s+1].g_point[B].x0),
        .b1_o(g_stage[s+1].g_point[B].x1)
      );
    end
  end
endmodule
