// The negacyclic transform, or its inverse without 1/N, of a beat in each cycle. A polynomial must arrive without a
// pause, and leaves after stream_pkg::transform_latency cycles.
//
// A coefficient's lane is the top bits of its index. A spectrum is in the protocol's order, beat after beat.
(* keep_hierarchy *)
module stream_transform
  import stream_pkg::*;
#(
  parameter  int LogN     = 11,
  parameter  int LogWidth = 6,
  parameter  int LogRadix = 6,
  parameter  bit Inverse  = 0,
  localparam int Width    = 2 ** LogWidth
) (
  input  logic     clk_i,
  input  logic     rst_ni,
  input  logic     valid_i,
  input  reduced_t x0_i[Width],
  input  reduced_t x1_i[Width],
  output part_t    x0_o[Width],
  output part_t    x1_o[Width]
);
  localparam int Passes = passes(LogN, LogRadix);

  // The passes in the order in which words meet them.
  for (genvar s = 0; s < Passes; s++) begin : g_pass
    localparam int Pass = Inverse ? Passes - 1 - s : s;
    localparam int Left = bits_left(LogN, LogRadix, Pass + 1), Stages = bits_left(LogN, LogRadix, Pass) - Left;
    // The bits of a lane's number below those that the pass works on.
    localparam int Below = Left - lowest_lane_bit(LogN, LogRadix, LogWidth, Pass);

    reduced_t x0[Width], x1[Width];
    part_t    y0[Width], y1[Width];

    for (genvar b = 0; b < Width >> Stages; b++) begin : g_block
      reduced_t in0[2**Stages], in1[2**Stages];
      part_t    out0[2**Stages], out1[2**Stages];

      for (genvar i = 0; i < 2 ** Stages; i++) begin : g_point
        localparam int Lane = (b >> Below << Stages | i) << Below | b % 2 ** Below;
        assign in0[i]   = x0[Lane];
        assign in1[i]   = x1[Lane];
        assign y0[Lane] = out0[i];
        assign y1[Lane] = out1[i];
      end

      stream_block #(.Stages(Stages), .Negacyclic(Pass == 0), .Inverse(Inverse)) u_block (
        .clk_i, .x0_i(in0), .x1_i(in1), .x0_o(out0), .x1_o(out1)
      );
    end
  end

  // Between two passes, a twist and a transposition.
  for (genvar s = 0; s < Passes - 1; s++) begin : g_joint
    localparam int Upper = Inverse ? Passes - 2 - s : s;
    localparam int Rest = bits_left(LogN, LogRadix, Upper + 1);
    localparam int UpperLane = lowest_lane_bit(LogN, LogRadix, LogWidth, Upper);
    localparam int LowerLane = lowest_lane_bit(LogN, LogRadix, LogWidth, Upper + 1);
    localparam int Slide = UpperLane - LowerLane;
    localparam int PassBits = bits_left(LogN, LogRadix, Upper) - Rest;
    localparam int Stages = Inverse ? Rest - bits_left(LogN, LogRadix, Upper + 2) : PassBits;

    reduced_t z0[Width], z1[Width];
    logic     arrives, twists, twisted;

    if (s == 0) begin : g_first
      assign arrives = valid_i;
    end else begin : g_next
      localparam int Before = lowest_lane_bit(LogN, LogRadix, LogWidth, Inverse ? Upper + 1 : Upper - 1);
      localparam int After = lowest_lane_bit(LogN, LogRadix, LogWidth, Inverse ? Upper + 2 : Upper);
      stream_delay #(.Cycles(transpose_latency(Before - After, Before))) u_arrives (
        .clk_i, .rst_ni, .data_i(g_joint[s-1].twisted), .data_o(arrives)
      );
    end

    stream_delay #(.Cycles(ButterflyLatency * Stages - RamLatency)) u_twists (
      .clk_i, .rst_ni, .data_i(arrives), .data_o(twists)
    );
    stream_delay #(.Cycles(RamLatency + TwistLatency)) u_twisted (.clk_i, .rst_ni, .data_i(twists), .data_o(twisted));

    stream_twist #(
      .LogN      (LogN),
      .LogWidth  (LogWidth),
      .LowestLane(Inverse ? LowerLane : UpperLane),
      .PassBits  (PassBits),
      .RestBits  (Rest),
      .Inverse   (Inverse)
    ) u_twist (
      .clk_i, .rst_ni, .valid_i(twists), .x0_i(g_pass[s].y0), .x1_i(g_pass[s].y1), .x0_o(z0), .x1_o(z1)
    );

    if (Slide == 0) begin : g_straight
      logic unused;
      assign unused         = twisted;
      assign g_pass[s+1].x0 = z0;
      assign g_pass[s+1].x1 = z1;
    end else begin : g_transposed
      // The top bits of the upper pass's lanes trade places with the low bits of the lower pass's.
      for (genvar g = 0; g < Width >> Slide; g++) begin : g_group
        logic [ReducedBits-1:0] in0[2**Slide], in1[2**Slide], out0[2**Slide], out1[2**Slide];

        for (genvar i = 0; i < 2 ** Slide; i++) begin : g_lane
          localparam int High = i << (LogWidth - Slide) | g, Low = g << Slide | i;
          localparam int From = Inverse ? Low : High, To = Inverse ? High : Low;
          assign in0[i]             = z0[From];
          assign in1[i]             = z1[From];
          assign g_pass[s+1].x0[To] = out0[i];
          assign g_pass[s+1].x1[To] = out1[i];
        end

        stream_transpose #(.LogLanes(Slide), .LogBeats(UpperLane)) u_part0 (
          .clk_i, .rst_ni, .valid_i(twisted), .lanes_i(in0), .lanes_o(out0)
        );
        stream_transpose #(.LogLanes(Slide), .LogBeats(UpperLane)) u_part1 (
          .clk_i, .rst_ni, .valid_i(twisted), .lanes_i(in1), .lanes_o(out1)
        );
      end
    end
  end

  assign g_pass[0].x0 = x0_i;
  assign g_pass[0].x1 = x1_i;
  assign x0_o         = g_pass[Passes-1].y0;
  assign x1_o         = g_pass[Passes-1].y1;
endmodule
