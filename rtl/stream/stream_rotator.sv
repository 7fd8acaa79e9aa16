// A barrel rotator in a pipeline: output lane i is input lane i + amount, after stream_pkg::rotator_latency cycles.
// Each stage settles two bits of the lanes' numbers, from the lowest up.
(* keep_hierarchy *)
module stream_rotator #(
  parameter  int LogLanes = 4,
  parameter  int Bits     = 64,
  localparam int Lanes    = 2 ** LogLanes
) (
  input  logic                clk_i,
  input  logic [LogLanes-1:0] amount_i,
  input  logic [Bits-1:0]     lanes_i[Lanes],
  output logic [Bits-1:0]     lanes_o[Lanes]
);
  localparam int Stages = stream_pkg::rotator_latency(LogLanes);

  for (genvar s = 0; s < Stages; s++) begin : g_stage
    localparam int LogGroup = LogLanes - 2 * s == 1 ? 1 : 2, Group = 2 ** LogGroup, Step = 4 ** s;

    logic [LogLanes-1:0] amount;
    logic [Bits-1:0]     out[Lanes];

    if (s == 0) begin : g_first
      assign amount = amount_i;
    end else begin : g_next
      always_ff @(posedge clk_i) amount <= g_stage[s-1].amount;
    end

    for (genvar g = 0; g < Lanes / Group; g++) begin : g_group
      localparam int First = g / Step * Step * Group + g % Step;

      logic [Bits-1:0] given[Group], rotated[Group];

      for (genvar i = 0; i < Group; i++) begin : g_lane
        if (s == 0) begin : g_first
          assign given[i] = lanes_i[First+i*Step];
        end else begin : g_next
          assign given[i] = g_stage[s-1].out[First+i*Step];
        end
        assign out[First+i*Step] = rotated[i];
      end

      stream_switch #(.LogLanes(LogGroup), .Bits(Bits)) u_switch (
        .clk_i,
        .amount_i(LogGroup'((amount + LogLanes'(g % Step)) >> 2 * s)),
        .lanes_i (given),
        .lanes_o (rotated)
      );
    end
  end

  assign lanes_o = g_stage[Stages-1].out;
endmodule
