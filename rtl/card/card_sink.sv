// Writes one range of dwords over AXI, from a stream that starts in dword 0 of a beat. It takes one range between
// resets.
(* keep_hierarchy *)
module card_sink
  import card_pkg::*;
#(
  parameter int AddressBits = 32
) (
  input  logic                   clk_i,
  input  logic                   rst_ni,

  input  logic                   start_i,
  input  logic [AddressBits-1:0] address_i,
  input  dwords_t                dwords_i,  // Not 0.
  output logic                   done_o,    // The slave has acknowledged all of it.

  input  logic                   valid_i,
  output logic                   ready_o,
  input  beat_t                  data_i,

  output write_req_t             axi_o,
  input  write_rsp_t             axi_i,

  // As card_source's.
  input  logic                   stop_i,
  output logic                   quiet_o,
  output logic                   failed_o
);

  dwords_t     end_dword;
  beat_t       held_q, shifted_q, beat;
  logic [63:0] burst_address, address_q;
  logic [31:0] strobes;
  logic [17:0] len_q;
  logic [7:0]  first_mask_q, last_mask_q, shifted_mask_q, beat_mask, unanswered_q;
  logic [5:0]  unclaimed_q;  // Beats in the queue that no burst has yet.
  logic [3:0]  burst_len, burst_len_q, sending_len_q;
  logic [2:0]  offset_q;
  logic        started_q, active_q, ends_q, spills_q, needs_beat, emits, shifted_valid_q, queue_ready, queues;
  logic        bursts_idle, burst_valid, issue, addressing_q, sending_q, beat_valid;

  // The shifter moves the dwords to their places in memory's beats.
  assign end_dword  = dwords_i + 21'(address_i[2:0]) - 21'd1;
  assign needs_beat = !ends_q || !spills_q;
  assign ready_o    = active_q && needs_beat && (!shifted_valid_q || queue_ready);
  assign emits      = active_q && (valid_i || !needs_beat) && (!shifted_valid_q || queue_ready);
  assign queues     = shifted_valid_q && queue_ready;

  always_ff @(posedge clk_i) begin
    if (queue_ready) shifted_valid_q <= 1'b0;
    if (emits) begin
      shifted_valid_q <= 1'b1;
      shifted_q       <= 256'({data_i, held_q} << {offset_q, 5'b0} >> 256);
      shifted_mask_q  <= ends_q ? first_mask_q & last_mask_q : first_mask_q;
      held_q          <= data_i;
      first_mask_q    <= '1;
      active_q        <= !ends_q;
      ends_q          <= len_q == 18'd1;
      len_q           <= len_q - 1'b1;
    end
    if (start_i) begin
      {started_q, active_q} <= '1;
      offset_q              <= address_i[2:0];
      first_mask_q          <= 8'hff << address_i[2:0];
      last_mask_q           <= 8'hff >> ~end_dword[2:0];
      spills_q              <= end_dword[2:0] < address_i[2:0];
      ends_q                <= end_dword[20:3] == '0;
      len_q                 <= end_dword[20:3];
    end
    if (!rst_ni) {started_q, active_q, shifted_valid_q} <= '0;
  end

  card_fifo #(.Width(264), .LogDepth(5)) u_beats (
    .clk_i,
    .rst_ni,
    .valid_i(shifted_valid_q),
    .ready_o(queue_ready),
    .data_i ({shifted_mask_q, shifted_q}),
    .valid_o(beat_valid),
    .ready_i(sending_q && axi_i.wready),
    .data_o ({beat_mask, beat})
  );

  card_bursts #(.AddressBits(AddressBits)) u_bursts (
    .clk_i,
    .rst_ni,
    .valid_i  (start_i),
    .ready_o  (bursts_idle),
    .address_i,
    .dwords_i,
    .valid_o  (burst_valid),
    .ready_i  (issue),
    .address_o(burst_address),
    .len_o    (burst_len)
  );

  // A burst starts only when all its data is here, so it ends whatever happens to the stream.
  assign issue   = burst_valid && unclaimed_q > 6'(burst_len) && !addressing_q && !sending_q && !unanswered_q[7] && !stop_i;
  assign quiet_o = unanswered_q == '0;
  assign done_o  = started_q && bursts_idle && !burst_valid && quiet_o;

  always_ff @(posedge clk_i) begin
    if (axi_i.awready) addressing_q <= 1'b0;
    if (sending_q && beat_valid && axi_i.wready) begin
      sending_q     <= sending_len_q != '0;
      sending_len_q <= sending_len_q - 1'b1;
    end
    if (issue) {addressing_q, sending_q, address_q, burst_len_q, sending_len_q} <= {2'b11, burst_address, {2{burst_len}}};
    unclaimed_q  <= unclaimed_q + 6'(queues) + (issue ? ~6'(burst_len) : '0);
    unanswered_q <= unanswered_q + 8'(issue) - 8'(axi_i.bvalid);
    if (axi_i.bvalid && axi_i.berror) failed_o <= 1'b1;
    if (!rst_ni) {addressing_q, sending_q, unclaimed_q, unanswered_q, failed_o} <= '0;
  end

  for (genvar i = 0; i < 8; i++) begin : g_strobe
    assign strobes[4*i+:4] = {4{beat_mask[i]}};
  end

  assign axi_o = '{addressing_q, sending_q && beat_valid, sending_len_q == '0, burst_len_q, address_q, strobes, beat};

  stream_check #(.Bits(68)) u_address_check (
    .clk_i,
    .rst_ni,
    .tvalid_i(axi_o.awvalid),
    .tready_i(axi_i.awready),
    .payload_i({axi_o.awaddr, axi_o.awlen})
  );
  stream_check #(.Bits(289)) u_data_check (
    .clk_i,
    .rst_ni,
    .tvalid_i(axi_o.wvalid),
    .tready_i(axi_i.wready),
    .payload_i({axi_o.wlast, axi_o.wstrb, axi_o.wdata})
  );

`ifndef SYNTHESIS
  EveryAnswerWasAskedFor : assert property (@(posedge clk_i) disable iff (!rst_ni) axi_i.bvalid |-> !quiet_o);
`endif

endmodule
