// Gives each lane its twiddle, two cycles after a step is issued.
//
// In a stage with G groups, forward butterfly j takes entry G + (j mod G) of the table. The inverse of
// that entry is minus entry G + (~j mod G), and the butterfly supplies the sign.
module ntt_twiddles #(
  parameter int Lanes   = 16,
  parameter int MaxLogN = 14,
  localparam int LogLanes = $clog2(Lanes),
  localparam int RowWidth = MaxLogN - LogLanes
) (
  input  logic                clk_i,
  input  logic                inverse_i,
  input  logic [MaxLogN-1:0]  groups_i,   // G, a power of two.
  input  logic [RowWidth-1:0] step_i,     // Lane l does butterfly j = step * Lanes + l.
  output logic [64*Lanes-1:0] twiddles_o
);

  logic [MaxLogN-1:0]  group_mask;
  logic [RowWidth-1:0] row;
  logic [LogLanes-1:0] lane_base_q, lane_mask_q;
  logic                inverse_q;

  assign group_mask = groups_i - 1'b1;
  assign row = groups_i[MaxLogN-1:LogLanes]
      | (group_mask[MaxLogN-1:LogLanes] & (step_i ^ {RowWidth{inverse_i}}));

  always_ff @(posedge clk_i) begin
    lane_base_q <= groups_i[LogLanes-1:0];
    lane_mask_q <= group_mask[LogLanes-1:0];
    inverse_q   <= inverse_i;
  end

  (* mem2reg *) logic [63:0] entries[Lanes];

  for (genvar l = 0; l < Lanes; l++) begin : g_lane
    logic [LogLanes-1:0] source;

    ntt_twiddle_rom #(.Lanes(Lanes), .Lane(l), .RowWidth(RowWidth)) u_rom (
      .clk_i,
      .row_i    (row),
      .twiddle_o(entries[l])
    );

    assign source = lane_base_q | (lane_mask_q & (LogLanes'(l) ^ {LogLanes{inverse_q}}));

    always_ff @(posedge clk_i) twiddles_o[64*l+:64] <= entries[source];
  end

endmodule
