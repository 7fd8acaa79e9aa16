// The bootstrap unit's datapath: four stages, each of which works on a batch of its own. docs/internals/card.md
// describes them.
module card_unit
  import card_pkg::*;
#(
  parameter int Butterflies = 32,
  parameter int MaxLogN     = 14,
  parameter int Width       = 0,
  parameter int Batch       = 1,
  parameter int Radix       = 64,
  parameter int MaxLevels   = 8,
  parameter int Ports       = 4
) (
  input  logic       clk_i,
  input  logic       core_clk_i,
  output logic       core_clock_wanted_o,
  input  logic       rst_ni,
  input  keys_t      keys_i,  // Steady while any bootstrap is under way.
  // As card_sequencer's.
  input  logic       push_i,
  input  bootstrap_t bootstrap_i,
  input  logic       flush_i,
  output logic       ended_o,
  output lane_t      ended_last_lane_o,
  output logic       stepped_o,
  output logic       working_o,  // Some stage has a batch. A batch that is still filling does not count.
  // The key switch's samples, and then the blind rotation's.
  output read_req_t  read_o [2],
  input  read_rsp_t  read_i [2],
  output write_req_t write_o[2],
  input  write_rsp_t write_i[2],
  output read_req_t  bkntt_o[Ports],
  input  read_rsp_t  bkntt_i[Ports],
  output read_req_t  ksk_o  [Ports],
  input  read_rsp_t  ksk_i  [Ports],
  // As card_source's.
  input  logic       stop_i,
  output logic       quiet_o,
  output logic       failed_o
);
  localparam bit Streams = Width != 0;
  localparam int Words = Streams ? Width : 8, LogBanks = $clog2(Words);
  localparam int RowBits = $clog2(Batch) + 1 + MaxLogN - LogBanks;

  bootstrap_t [Batch-1:0]         bootstraps[4];
  lane_t                          last_lanes[4];
  step_t                          step;
  logic [Batch-1:0][31:0]         switched_from, switched_to, rotated_from, tables, rotated_to;
  logic [Batch-1:0][15:0]         loaded_bodies, bodies;
  logic [128*Words-1:0]           key;
  logic [64*Words-1:0]            loaded, core_input, core_output;
  logic [63:0]                    step_word;
  logic [15:0]                    rotation;
  logic [RowBits-1:0]             row;
  logic [core_pkg::UserWidth-1:0] user;
  logic [3:0]                     running, idle, done, odd, quiet, failed;
  logic                           wide, emptied, stores, loads, key_valid, key_ready, core_valid, core_ready, answer, last, unused;

  assign wide                = keys_i.wide[0];
  assign quiet_o             = &quiet;
  assign failed_o            = |failed;
  assign core_clock_wanted_o = !idle[Step];
  assign working_o           = idle != '1;
  assign unused              = ^{odd, last};

  for (genvar lane = 0; lane < Batch; lane++) begin : g_lane
    assign switched_from[lane] = wide ? bootstraps[Switch][lane].sample : bootstraps[Switch][lane].between;
    assign switched_to[lane]   = wide ? bootstraps[Switch][lane].between : bootstraps[Switch][lane].out;
    assign rotated_from[lane]  = wide ? bootstraps[Load][lane].between : bootstraps[Load][lane].sample;
    assign tables[lane]        = bootstraps[Load][lane].test_vector;
    assign rotated_to[lane]    = wide ? bootstraps[Unload][lane].out : bootstraps[Unload][lane].between;
  end

  card_sequencer #(.Batch(Batch)) u_sequencer (
    .clk_i,
    .rst_ni,
    .wide_i      (wide),
    .push_i,
    .bootstrap_i,
    .flush_i,
    .ended_o,
    .ended_last_lane_o,
    .running_o   (running),
    .idle_o      (idle),
    .done_i      (done),
    .last_lanes_o(last_lanes),
    .odd_o       (odd),
    .bootstraps_o(bootstraps),
    .loaded_i    (emptied),
    .bodies_i    (loaded_bodies),
    .bodies_o    (bodies)
  );

  card_key_switch #(.Batch(Batch), .Ports(Ports)) u_key_switch (
    .clk_i,
    .rst_ni       (running[Switch]),
    .keys_i,
    .last_lane_i  (last_lanes[Switch]),
    .from_i       (switched_from),
    .to_i         (switched_to),
    .done_o       (done[Switch]),
    .read_o       (read_o[0]),
    .read_i       (read_i[0]),
    .write_o      (write_o[0]),
    .write_i      (write_i[0]),
    .keys_o       (ksk_o),
    .key_answers_i(ksk_i),
    .stop_i,
    .quiet_o      (quiet[Switch]),
    .failed_o     (failed[Switch])
  );

  card_loader #(.Streams(Streams), .Batch(Batch), .MaxLogN(MaxLogN), .LogBanks(LogBanks), .RowBits(RowBits)) u_loader (
    .clk_i,
    .rst_ni     (running[Load]),
    .keys_i,
    .last_lane_i(last_lanes[Load]),
    .odd_i      (odd[Load]),
    .samples_i  (rotated_from),
    .tables_i   (tables),
    .done_o     (done[Load]),
    .bodies_o   (loaded_bodies),
    .row_i      (row),
    .words_o    (loaded),
    .step_i     (step),
    .rotation_o (rotation),
    .axi_o      (read_o[1]),
    .axi_i      (read_i[1]),
    .stop_i,
    .quiet_o    (quiet[Load]),
    .failed_o   (failed[Load])
  );

  // After a cancellation a simulator may stop the core's clock before its reset, so its answers count only while it runs.
  card_stepper #(.Streams(Streams), .RowBits(RowBits), .LogPacketRows(MaxLogN - LogBanks)) u_stepper (
    .clk_i,
    .rst_ni     (running[Step]),
    .keys_i,
    .last_lane_i(last_lanes[Step]),
    .odd_i      (odd[Step]),
    .done_o     (done[Step]),
    .row_o      (row),
    .step_o     (step),
    .rotation_i (rotation),
    .loaded_o   (emptied),
    .may_store_i(idle[Unload]),
    .stores_o   (stores),
    .valid_o    (core_valid),
    .ready_i    (core_ready),
    .user_o     (user),
    .loads_o    (loads),
    .word_o     (step_word),
    .answer_i   (answer && running[Step]),
    .stepped_o
  );

  card_bkntt #(.Streams(Streams), .Ports(Ports), .Words(2 * Words)) u_bkntt (
    .clk_i,
    .rst_ni  (running[Step]),
    .keys_i,
    .valid_o (key_valid),
    .ready_i (key_ready),
    .data_o  (key),
    .axi_o   (bkntt_o),
    .axi_i   (bkntt_i),
    .stop_i,
    .quiet_o (quiet[Step]),
    .failed_o(failed[Step])
  );

  // The loader changes its buffer during the steps. stream_core ignores those words, but cmux_core asserts that they hold.
  assign core_input = {Streams || loads ? loaded[64*Words-1:64] : '0, loads ? loaded[63:0] : step_word};

  if (Streams) begin : g_stream
    stream_core #(.LogN(MaxLogN), .Width(Width), .Batch(Batch), .Radix(Radix), .MaxLevels(MaxLevels)) u_core (
      .clk_i             (core_clk_i),
      .rst_ni            (running[Step]),
      .s_axis_tvalid_i   (core_valid),
      .s_axis_tready_o   (core_ready),
      .s_axis_tdata_i    (core_input),
      .s_axis_tuser_i    (user),
      .s_operand_tvalid_i(key_valid),
      .s_operand_tready_o(key_ready),
      .s_operand_tdata_i (key),
      .m_axis_tvalid_o   (answer),
      .m_axis_tready_i   (1'b1),
      .m_axis_tdata_o    (core_output),
      .m_axis_tlast_o    (last)
    );
  end else begin : g_cmux
    cmux_core #(.Butterflies(Butterflies), .Lanes(4), .TorusBits(64), .MaxLogN(MaxLogN)) u_core (
      .clk_i             (core_clk_i),
      .rst_ni            (running[Step]),
      .s_axis_tvalid_i   (core_valid),
      .s_axis_tready_o   (core_ready),
      .s_axis_tdata_i    (core_input),
      .s_axis_tuser_i    (user),
      .s_operand_tvalid_i(key_valid),
      .s_operand_tready_o(key_ready),
      .s_operand_tdata_i (key),
      .m_axis_tvalid_o   (answer),
      .m_axis_tready_i   (1'b1),
      .m_axis_tdata_o    (core_output),
      .m_axis_tlast_o    (last)
    );
  end

  card_unloader #(.Streams(Streams), .Batch(Batch), .MaxLogN(MaxLogN), .LogBanks(LogBanks), .RowBits(RowBits)) u_unloader (
    .clk_i,
    .rst_ni     (running[Unload]),
    .write_i    (stores),
    .row_i      (row),
    .words_i    (core_output),
    .keys_i,
    .last_lane_i(last_lanes[Unload]),
    .bodies_i   (bodies),
    .to_i       (rotated_to),
    .done_o     (done[Unload]),
    .axi_o      (write_o[1]),
    .axi_i      (write_i[1]),
    .stop_i,
    .quiet_o    (quiet[Unload]),
    .failed_o   (failed[Unload])
  );
endmodule
