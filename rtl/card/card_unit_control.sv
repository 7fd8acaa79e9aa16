// The registers of the bootstrap unit and of the linear unit. Their work is cancelled by letting its bursts run out, and
// then resetting the units.
module card_unit_control
  import card_pkg::*;
(
  input  logic        clk_i,
  input  logic        rst_ni,
  input  access_t     access_i,
  output logic [31:0] answer_o,
  input  logic        cancel_i,
  output logic        busy_o,
  output logic        wake_o,  // Bootstraps have ended since the firmware last asked.
  output logic        stop_o,
  input  logic        quiet_i,
  input  logic        failed_i,
  output linear_t     linear_o,
  output logic        linear_running_o,
  input  logic        linear_done_i,
  output logic        unit_rst_no,
  output keys_t       keys_o,
  output logic        push_o,
  output bootstrap_t  bootstrap_o,
  output logic        flush_o,
  input  logic        ended_i,
  input  lane_t       ended_last_lane_i,
  input  logic        stepping_i
);
  localparam logic [13:0] Linear = 'h200, StartLinear = 'h230, Keys = 'h240, Bootstrap = 'h260, Push = 'h26c;
  localparam logic [13:0] Flush = 'h270, Cancel = 'h274, Status = 'h278, Ended = 'h27c, SteppingCycles = 'h280;

  logic [31:0]       stepping_cycles_q;
  logic [LogQueue:0] under_way_q, ended_q, batches_q, ending;
  logic [2:0]        resting_q;  // Cycles of reset after a cancellation or a linear instruction.
  logic              failed_q, works;

  function automatic logic writes(input logic [13:0] address);
    return access_i.write && access_i.address == address;
  endfunction

  assign ending = ended_i && unit_rst_no ? (LogQueue + 1)'(ended_last_lane_i) + 1'b1 : '0;
  assign works  = linear_running_o || under_way_q != '0;
  assign busy_o = works || stop_o || resting_q != '0;
  assign wake_o = ended_q != '0;

  always_ff @(posedge clk_i) begin
    if (access_i.write) begin
      for (int i = 0; i < $bits(linear_o) / 32; i++) if (writes(Linear + 14'(4 * i))) linear_o[32*i+:32] <= access_i.data;
      for (int i = 0; i < $bits(keys_o) / 32; i++) if (writes(Keys + 14'(4 * i))) keys_o[32*i+:32] <= access_i.data;
      for (int i = 0; i < $bits(bootstrap_o) / 32; i++) if (writes(Bootstrap + 14'(4 * i))) bootstrap_o[32*i+:32] <= access_i.data;
      if (writes(Flush)) flush_o <= access_i.data[0];
      if (writes(StartLinear)) linear_running_o <= 1'b1;
    end
    push_o      <= writes(Push);
    under_way_q <= under_way_q + (LogQueue + 1)'(writes(Push)) - ending;
    ended_q     <= (access_i.read && access_i.address == Ended ? '0 : ended_q) + ending;
    batches_q   <= (access_i.read && access_i.address == Ended ? '0 : batches_q) + (LogQueue + 1)'(ending != '0);
    if (stepping_i) stepping_cycles_q <= stepping_cycles_q + 1'b1;
    if (works && failed_i) failed_q <= 1'b1;

    answer_o <= '0;
    if (access_i.read && access_i.address == Status) answer_o <= {30'b0, failed_q, linear_running_o || stop_o || resting_q != '0};
    if (access_i.read && access_i.address == Ended) answer_o <= {16'(batches_q), 16'(ended_q)};
    if (access_i.read && access_i.address == SteppingCycles) answer_o <= stepping_cycles_q;

    if (resting_q != '0) resting_q <= resting_q - 1'b1;
    if (resting_q == '0) unit_rst_no <= 1'b1;
    if (linear_running_o && linear_done_i) {linear_running_o, resting_q} <= {1'b0, 3'd2};
    if (writes(Cancel) || cancel_i && works) stop_o <= 1'b1;
    if (stop_o && quiet_i || !rst_ni) begin
      {linear_running_o, unit_rst_no, stop_o, push_o, flush_o, failed_q, under_way_q, ended_q, batches_q} <= '0;
      resting_q <= 3'd4;
    end
    if (!rst_ni) stepping_cycles_q <= '0;
  end

`ifndef SYNTHESIS
  ALinearJobIsLeftAlone : assert property (@(posedge clk_i) disable iff (!rst_ni) linear_running_o |-> !access_i.write || access_i.address >= Keys || access_i.address < Linear);
  TheKeysAreLeftAlone : assert property (@(posedge clk_i) disable iff (!rst_ni) under_way_q != '0 |-> !access_i.write || access_i.address >= Bootstrap || access_i.address < Keys);
  NoBurstStartsAsItCancels : assert property (@(posedge clk_i) disable iff (!rst_ni) !unit_rst_no |-> quiet_i);
`endif
endmodule
