// Takes the words of an access from skew_pkg's banks to their lanes, in two enabled cycles.
module skew_gather #(
  parameter  int LogLanes = 6,
  parameter  int Width    = 64,
  localparam int Bits     = Width * 2 ** LogLanes
) (
  input  logic                clk_i,
  input  logic                enable_i,
  input  logic [3:0]          top_i,  // With first_bank_i, in the cycle of the read: one ahead of banks_i.
  input  logic [LogLanes-1:0] first_bank_i,
  input  logic [Bits-1:0]     banks_i,
  output logic [Bits-1:0]     lanes_o
);

  localparam int TwistWidth = $clog2(LogLanes);

  logic [LogLanes-1:0]   first_bank_q;
  logic [TwistWidth-1:0] twist1_q, twist2_q;
  logic [Bits-1:0]       rotated_d, rotated_q, lanes_d;

  lane_rotate #(.LogLanes(LogLanes), .Width(Width)) u_rotate (
    .amount_i(first_bank_q),
    .lanes_i (banks_i),
    .lanes_o (rotated_d)
  );

  lane_twist #(.LogLanes(LogLanes), .Width(Width)) u_twist (
    .amount_i(twist2_q),
    .lanes_i (rotated_q),
    .lanes_o (lanes_d)
  );

  always_ff @(posedge clk_i) begin
    if (enable_i) begin
      lanes_o      <= lanes_d;
      rotated_q    <= rotated_d;
      twist2_q     <= twist1_q;
      twist1_q     <= TwistWidth'(skew_pkg::twist(top_i, 4'(LogLanes)));
      first_bank_q <= first_bank_i;
    end
  end

endmodule
