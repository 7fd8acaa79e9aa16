// Takes the words of an access from their lanes to skew_pkg's banks and rows, in one enabled cycle.
module skew_scatter #(
  parameter  int LogLanes = 6,
  parameter  int Width    = 64,
  parameter  int RowWidth = 4,
  localparam int Lanes    = 2 ** LogLanes
) (
  input  logic                      clk_i,
  input  logic                      enable_i,
  input  logic [3:0]                top_i,
  input  logic [15:0]               step_i,
  input  logic [Width*Lanes-1:0]    lanes_i,
  output logic [Width*Lanes-1:0]    banks_o,
  output logic [RowWidth*Lanes-1:0] rows_o
);

  localparam int TwistWidth = $clog2(LogLanes);

  logic [LogLanes-1:0]       first_bank_d, first_bank_q;
  logic [RowWidth*Lanes-1:0] rows_d;
  logic [Width*Lanes-1:0]    twisted_d, twisted_q;

  skew_rows #(.LogLanes(LogLanes), .RowWidth(RowWidth)) u_rows (
    .top_i,
    .step_i,
    .first_bank_o(first_bank_d),
    .rows_o      (rows_d)
  );

  lane_twist #(.LogLanes(LogLanes), .Width(Width), .Back(1)) u_twist (
    .amount_i(TwistWidth'(skew_pkg::twist(top_i, 4'(LogLanes)))),
    .lanes_i,
    .lanes_o (twisted_d)
  );

  always_ff @(posedge clk_i) begin
    if (enable_i) begin
      twisted_q    <= twisted_d;
      first_bank_q <= first_bank_d;
      rows_o       <= rows_d;
    end
  end

  lane_rotate #(.LogLanes(LogLanes), .Width(Width)) u_rotate (
    .amount_i(-first_bank_q),
    .lanes_i (twisted_q),
    .lanes_o (banks_o)
  );

endmodule
