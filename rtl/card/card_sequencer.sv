// Makes batches of the bootstraps in the firmware's queue, and passes each through the unit's four stages. The 64-bit torus
// switches keys in the first stage that a batch meets, and the 32-bit torus in the last.
//
// A batch leaves the queue when it is full, or when the firmware has nothing more to add for now.
(* keep_hierarchy *)
module card_sequencer
  import card_pkg::*;
#(
  parameter int Batch = 1
) (
  input  logic                   clk_i,
  input  logic                   rst_ni,
  input  logic                   wide_i,  // Steady while any bootstrap is under way.
  input  logic                   push_i,
  input  bootstrap_t             bootstrap_i,
  input  logic                   flush_i,
  output logic                   ended_o,
  output lane_t                  ended_last_lane_o,
  // By stage_e.
  output logic       [3:0]       running_o,
  output logic       [3:0]       idle_o,
  input  logic       [3:0]       done_i,
  output lane_t                  last_lanes_o[4],
  output logic       [3:0]       odd_o,
  output bootstrap_t [Batch-1:0] bootstraps_o[4],
  input  logic                   loaded_i,  // The stepper has emptied the loader's buffer.
  input  logic [Batch-1:0][15:0] bodies_i,  // From the loader.
  output logic [Batch-1:0][15:0] bodies_o   // For the unloader.
);
  typedef struct packed {
    logic                   odd;
    lane_t                  last_lane;
    bootstrap_t [Batch-1:0] bootstraps;
  } batch_t;

  batch_t                 next_q, given[4], held[4];
  bootstrap_t             queued;
  logic [Batch-1:0][15:0] stepping_bodies_q;
  logic [3:0]             valid, holds, ready;
  logic                   has_room, is_queued, has_some_q, is_full, offers, leaves, joins;

  card_fifo #(.Width($bits(bootstrap_t)), .LogDepth(LogQueue)) u_queue (
    .clk_i,
    .rst_ni,
    .valid_i(push_i),
    .ready_o(has_room),
    .data_i (bootstrap_i),
    .valid_o(is_queued),
    .ready_i(joins),
    .data_o (queued)
  );

  assign is_full = has_some_q && next_q.last_lane == lane_t'(Batch - 1);
  assign joins   = is_queued && !is_full;
  assign offers  = is_full || has_some_q && flush_i && !is_queued;
  assign leaves  = offers && idle_o[wide_i ? Switch : Load];

  always_ff @(posedge clk_i) begin
    if (joins) begin
      for (int lane = 0; lane < Batch; lane++) begin
        if (lane_t'(lane) == next_q.last_lane + 1'b1) next_q.bootstraps[lane] <= queued;
      end
      {has_some_q, next_q.last_lane} <= {1'b1, next_q.last_lane + 1'b1};
    end
    if (leaves) {has_some_q, next_q.last_lane, next_q.odd} <= {1'b0, ~lane_t'(0), !next_q.odd};
    if (valid[Step] && idle_o[Step]) stepping_bodies_q <= bodies_i;
    if (valid[Unload] && idle_o[Unload]) bodies_o <= stepping_bodies_q;
    if (!rst_ni) {has_some_q, next_q.last_lane, next_q.odd} <= {1'b0, ~lane_t'(0), 1'b0};
  end

  always_comb begin
    {valid[Switch], given[Switch]} = wide_i ? {offers, next_q} : {holds[Unload], held[Unload]};
    {valid[Load], given[Load]}     = wide_i ? {holds[Switch], held[Switch]} : {offers, next_q};
    {valid[Step], given[Step]}     = {holds[Load], held[Load]};
    {valid[Unload], given[Unload]} = {holds[Step], held[Step]};
    ready[Switch]                  = !wide_i || idle_o[Load];
    ready[Load]                    = loaded_i;
    ready[Step]                    = idle_o[Unload];
    ready[Unload]                  = wide_i || idle_o[Switch];
  end

  assign ended_o           = holds[wide_i ? Unload : Switch];
  assign ended_last_lane_o = last_lanes_o[wide_i ? Unload : Switch];

  for (genvar s = 0; s < 4; s++) begin : g_stage
    card_stage #(.Bits($bits(batch_t))) u_stage (
      .clk_i,
      .rst_ni,
      .valid_i  (valid[s]),
      .idle_o   (idle_o[s]),
      .batch_i  (given[s]),
      .batch_o  (held[s]),
      .running_o(running_o[s]),
      .done_i   (done_i[s]),
      .valid_o  (holds[s]),
      .ready_i  (ready[s])
    );
    assign {odd_o[s], last_lanes_o[s], bootstraps_o[s]} = held[s];
  end

`ifndef SYNTHESIS
  TheQueueHasRoom : assert property (@(posedge clk_i) disable iff (!rst_ni) push_i |-> has_room);
`endif
endmodule
