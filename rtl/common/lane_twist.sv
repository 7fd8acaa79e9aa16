// Repeated perfect shuffles: output lane i is the input lane whose number is i, rotated left by amount bits, or
// with Back, right. Combinational.
module lane_twist #(
  parameter  int LogLanes = 4,
  parameter  int Width    = 64,
  parameter  bit Back     = 0,
  localparam int Lanes    = 2 ** LogLanes,
  localparam int Stages   = $clog2(LogLanes)
) (
  input  logic [Stages-1:0]      amount_i,
  input  logic [Width*Lanes-1:0] lanes_i,
  output logic [Width*Lanes-1:0] lanes_o
);

  for (genvar s = 0; s < Stages; s++) begin : g_stage
    localparam int Left = Back ? LogLanes - 2 ** s : 2 ** s;

    logic [Width*Lanes-1:0] in, shuffled, out;

    if (s == 0) begin : g_first
      assign in = lanes_i;
    end else begin : g_next
      assign in = g_stage[s-1].out;
    end

    for (genvar i = 0; i < Lanes; i++) begin : g_lane
      assign shuffled[Width*i+:Width] = in[Width*((i<<Left|i>>(LogLanes-Left))%Lanes)+:Width];
    end

    assign out = amount_i[s] ? shuffled : in;
  end

  assign lanes_o = g_stage[Stages-1].out;

endmodule
