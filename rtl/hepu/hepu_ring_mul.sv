// RingMul: x * y modulo q by interleaved Barrett reduction, after hepu_pkg::MulCycles enabled cycles.
// x is below q, and each pair may bring another q.
//
// The arithmetic of a stage takes 6 cycles. The rest of its 47 are a delay, which the paper's tools retime into
// the multipliers.
module hepu_ring_mul (
  input  logic                           clk_i,
  input  logic                           rst_ni,
  input  logic                           enable_i,
  input  logic [hepu_pkg::Constants-1:0] constants_i,
  input  logic [63:0]                    x_i,
  input  logic [63:0]                    y_i,
  output logic [63:0]                    product_o
);

  localparam int Digit = hepu_pkg::DigitBits;
  localparam int Constants = hepu_pkg::Constants;
  localparam int Sum = 64 + hepu_pkg::Extra;
  localparam int Slack = hepu_pkg::StageCycles - 2 - prime_pkg::ReduceCycles;

  for (genvar s = 0; s < hepu_pkg::MulStages; s++) begin : g_stage
    localparam int Left = 64 - s * Digit;  // Bits of y that are still to be used.

    logic [Constants-1:0] constants, constants1_q, constants2_q;
    logic [63:0]          x, z, z_q, residue, z_out;
    logic [Left-1:0]      y;
    logic [Sum-1:0]       partial_q, sum_q;

    if (s == 0) begin : g_first
      assign {constants, x, y, z} = {constants_i, x_i, y_i, 64'b0};
    end else begin : g_next
      pipe_delay #(.Width(Constants + 64 + Left), .Cycles(hepu_pkg::StageCycles)) u_operands (
        .clk_i,
        .rst_ni,
        .enable_i,
        .data_i({g_stage[s-1].constants, g_stage[s-1].x, g_stage[s-1].y[Left-1:0]}),
        .data_o({constants, x, y})
      );

      assign z = g_stage[s-1].z_out;
    end

    always_ff @(posedge clk_i) begin
      if (enable_i) begin
        sum_q        <= partial_q + (Sum'(z_q) << Digit);
        constants2_q <= constants1_q;
        partial_q    <= Sum'(x) * Sum'(y[Left-1-:Digit]);
        z_q          <= z;
        constants1_q <= constants;
      end
    end

    barrett_reduce #(.Width(64), .Extra(hepu_pkg::Extra)) u_reduce (
      .clk_i,
      .enable_i,
      .constants_i(constants2_q),
      .value_i    (sum_q),
      .residue_o  (residue)
    );

    pipe_delay #(.Width(64), .Cycles(Slack)) u_slack (.clk_i, .rst_ni, .enable_i, .data_i(residue), .data_o(z_out));
  end

  assign product_o = g_stage[hepu_pkg::MulStages-1].z_out;

endmodule
