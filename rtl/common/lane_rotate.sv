// A barrel rotator: output lane i is input lane i + amount. Combinational.
module lane_rotate #(
  parameter  int LogLanes = 4,
  parameter  int Width    = 64,
  localparam int Bits     = Width * 2 ** LogLanes
) (
  input  logic [LogLanes-1:0] amount_i,
  input  logic [Bits-1:0]     lanes_i,
  output logic [Bits-1:0]     lanes_o
);

  for (genvar s = 0; s < LogLanes; s++) begin : g_stage
    localparam int Moved = Width * 2 ** s;

    logic [Bits-1:0] in, out;

    if (s == 0) begin : g_first
      assign in = lanes_i;
    end else begin : g_next
      assign in = g_stage[s-1].out;
    end

    assign out = amount_i[s] ? {in[Moved-1:0], in[Bits-1:Moved]} : in;
  end

  assign lanes_o = g_stage[LogLanes-1].out;

endmodule
