// Rotates two or four lanes in one cycle, with one LUT for each bit. Output lane i is input lane i + amount.
(* keep_hierarchy *)
module stream_switch #(
  parameter int LogLanes = 2,
  parameter int Bits     = 64
) (
  input  logic                clk_i,
  input  logic [LogLanes-1:0] amount_i,
  input  logic [Bits-1:0]     lanes_i[2**LogLanes],
  output logic [Bits-1:0]     lanes_o[2**LogLanes]
);
  for (genvar i = 0; i < 2 ** LogLanes; i++) begin : g_lane
    logic [Bits-1:0] lane_q;
    always_ff @(posedge clk_i) begin
      case (2'(amount_i))
        2'd0: lane_q <= lanes_i[i];
        2'd1: lane_q <= lanes_i[(i+1)%2**LogLanes];
        2'd2: lane_q <= lanes_i[(i+2)%2**LogLanes];
        2'd3: lane_q <= lanes_i[(i+3)%2**LogLanes];
      endcase
    end
    assign lanes_o[i] = lane_q;
  end
endmodule
