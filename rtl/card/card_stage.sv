// One stage of the bootstrap unit. It takes a batch, lets its datapath out of reset until that is done, and then holds the
// batch until the next stage takes it.
module card_stage #(
  parameter int Bits = 1
) (
  input  logic            clk_i,
  input  logic            rst_ni,
  input  logic            valid_i,
  output logic            idle_o,
  input  logic [Bits-1:0] batch_i,
  output logic [Bits-1:0] batch_o,
  output logic            running_o,
  input  logic            done_i,
  output logic            valid_o,
  input  logic            ready_i
);
  // The datapath sees the new batch for so many cycles of its reset.
  localparam logic [3:0] Settling = 4'd10;

  logic [3:0] settling_q;

  always_ff @(posedge clk_i) begin
    if (idle_o && valid_i) {idle_o, settling_q, batch_o} <= {1'b0, Settling, batch_i};
    if (settling_q != '0) {running_o, settling_q} <= {settling_q == 4'd1, settling_q - 1'b1};
    if (running_o && done_i) {running_o, valid_o} <= 2'b01;
    if (valid_o && ready_i) {valid_o, idle_o} <= 2'b01;
    if (!rst_ni) {idle_o, running_o, valid_o, settling_q} <= {3'b100, 4'b0};
  end
endmodule
