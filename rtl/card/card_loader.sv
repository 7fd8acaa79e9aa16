// Readies a batch for the core while the core works on the one before. For each sample it makes the rotations, and puts
// the test vector in a buffer. The 32-bit torus rotates that by -b here, and the 64-bit torus after the CMuxes.
// It makes one batch between resets.
(* keep_hierarchy *)
module card_loader
  import card_pkg::*;
#(
  parameter bit Streams  = 0,
  parameter int Batch    = 1,
  parameter int MaxLogN  = 14,
  parameter int LogBanks = 3,
  parameter int RowBits  = 12
) (
  input  logic                      clk_i,
  input  logic                      rst_ni,
  input  keys_t                     keys_i,
  input  lane_t                     last_lane_i,
  input  logic                      odd_i,  // Batches take turns in the two halves of the rotations' RAM.
  input  logic [Batch-1:0][31:0]    samples_i,
  input  logic [Batch-1:0][31:0]    tables_i,
  output logic                      done_o,
  output logic [Batch-1:0][15:0]    bodies_o,  // The rotations that are left for after the CMuxes.
  // Each read takes two cycles.
  input  logic [RowBits-1:0]        row_i,
  output logic [64*2**LogBanks-1:0] words_o,
  input  step_t                     step_i,
  output logic [15:0]               rotation_o,
  output read_req_t                 axi_o,
  input  read_rsp_t                 axi_i,
  // As card_source's.
  input  logic                      stop_i,
  output logic                      quiet_o,
  output logic                      failed_o
);
  localparam int StepBits = $clog2(Batch) + 1 + LogSteps;

  lane_t               lane_q, written_lane_q;
  logic [63:0]         word, word_q, signed_q;
  logic [16:0]         words_q;
  logic [15:0]         rotation, index_q, size_q, mask_q, count_q;
  logic [RowBits-1:0]  row, row_q;
  logic [LogBanks-1:0] bank, bank_q;
  logic [LogSteps-1:0] step_q;
  logic                wide, working_q, asks_q, in_table_q, range_ready, word_valid, word_last, switched, switched_last;
  logic                in_body_q, has_word_q, writes_q, unused;

  assign wide   = keys_i.wide[0];
  assign unused = ^{keys_i, range_ready, step_i};

  card_words u_words (
    .clk_i,
    .rst_ni,
    .wide_i       (wide),
    .range_valid_i(asks_q),
    .range_ready_o(range_ready),
    .address_i    (in_table_q ? tables_i[lane_q] : samples_i[lane_q]),
    .words_i      (words_q),
    .valid_o      (word_valid),
    .ready_i      (1'b1),
    .word_o       (word),
    .last_o       (word_last),
    .axi_o,
    .axi_i,
    .stop_i,
    .quiet_o,
    .failed_o
  );

  card_modulus_switch u_modulus_switch (
    .clk_i,
    .rst_ni    (rst_ni && working_q),
    .wide_i    (wide),
    .log_n_i   (keys_i.log_n[3:0]),
    .valid_i   (word_valid && !in_table_q),
    .word_i    (word),
    .last_i    (word_last),
    .valid_o   (switched),
    .rotation_o(rotation),
    .last_o    (switched_last)
  );

  always_ff @(posedge clk_i) begin
    asks_q <= 1'b0;
    if (!working_q && !done_o) {working_q, asks_q, in_table_q, step_q, words_q} <= {3'b110, LogSteps'(0), 17'(keys_i.n) + 1'b1};
    if (switched) step_q <= step_q + 1'b1;
    if (switched && switched_last) begin
      {asks_q, in_table_q, count_q, words_q} <= {2'b11, 16'b0, size_q, 1'b0};
      bodies_o[lane_q] <= wide ? rotation : '0;
    end
    if (word_valid && in_table_q) begin
      count_q <= count_q + 1'b1;
      if (word_last) {working_q, done_o, lane_q} <= {1'b0, lane_q == last_lane_i, lane_q + 1'b1};
    end

    // An index from N up stands for minus the coefficient N below it.
    {writes_q, row_q, bank_q} <= {has_word_q, row, bank};
    if (has_word_q) signed_q <= (index_q & size_q) != '0 ? -word_q : word_q;
    has_word_q <= word_valid && in_table_q && rst_ni;
    if (word_valid) begin
      word_q         <= word;
      index_q        <= (count_q & mask_q) - (wide ? '0 : rotation);
      in_body_q      <= (count_q & size_q) != '0;
      written_lane_q <= lane_q;
    end

    size_q <= 16'd1 << keys_i.log_n[3:0];
    mask_q <= core_pkg::ones(keys_i.log_n[3:0]);
    if (!rst_ni) {working_q, asks_q, done_o, lane_q} <= '0;
  end

  card_layout #(.Streams(Streams), .MaxLogN(MaxLogN), .LogBanks(LogBanks), .RowBits(RowBits)) u_layout (
    .lane_i      (written_lane_q),
    .polynomial_i(in_body_q),
    .index_i     (MaxLogN'(index_q & mask_q)),
    .row_o       (row),
    .bank_o      (bank)
  );

  for (genvar i = 0; i < 2 ** LogBanks; i++) begin : g_bank
    lane_ram #(.AddrWidth(RowBits), .InBlocks(1)) u_words (
      .clk_i,
      .write_i     (writes_q && bank_q == LogBanks'(i)),
      .write_addr_i(row_q),
      .write_data_i(signed_q),
      .read_addr_i (row_i),
      .read_data_o (words_o[64*i+:64])
    );
  end

  block_ram #(.Width(16), .AddrWidth(StepBits), .OutputRegister(1)) u_rotations (
    .clk_i,
    .write_i     (switched && !switched_last),
    .write_addr_i(StepBits'(step_t'{lane_q, odd_i, step_q})),
    .write_data_i(rotation),
    .read_i      (1'b1),
    .read_addr_i (StepBits'(step_i)),
    .read_data_o (rotation_o)
  );

`ifndef SYNTHESIS
  EveryRangeIsTaken : assert property (@(posedge clk_i) disable iff (!rst_ni) asks_q |-> range_ready);
`endif
endmodule
