// Holds a batch's accumulators (A, B) while the core works on the next, and writes the sample that each gives. It makes
// one batch between resets.
//
// An index from N up stands for minus the coefficient N below it. For the rotation b of a sample's body, going down
// from index b then gives the mask that sample extraction takes from X^-b times the accumulator, and after it the body.
(* keep_hierarchy *)
module card_unloader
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
  input  logic                      write_i,  // Only in reset.
  input  logic [RowBits-1:0]        row_i,
  input  logic [64*2**LogBanks-1:0] words_i,
  input  keys_t                     keys_i,
  input  lane_t                     last_lane_i,
  input  logic [Batch-1:0][15:0]    bodies_i,
  input  logic [Batch-1:0][31:0]    to_i,
  output logic                      done_o,
  output write_req_t                axi_o,
  input  write_rsp_t                axi_i,
  // As card_source's.
  input  logic                      stop_i,
  output logic                      quiet_o,
  output logic                      failed_o
);
  localparam int Latency = 5;

  beat_t               beat_q;
  dwords_t             dwords_q;
  lane_t               lane_q;
  logic [63:0]         words[2**LogBanks];
  logic [63:0]         word_q, signed_q, word;
  logic [15:0]         index_q, count_q, size_q, mask_q;
  logic [RowBits-1:0]  row, row_q;
  logic [LogBanks-1:0] bank, banks_q[3];
  logic [Latency-1:0]  valid_q, fills_q;
  logic [Latency-2:0]  negates_q;
  logic                wide, writing_q, starts_q, reading_q, room, reads, is_body, fills, written;
  logic                word_valid, word_fills, packs, beat_valid_q, beat_ready, unused;

  // The body is followed by arbitrary words, up to the end of its beat.
  assign wide    = keys_i.wide[0];
  assign reads   = reading_q && room;
  assign is_body = (count_q & size_q) != '0;
  assign fills   = count_q[1:0] == '1 && (count_q[2] || wide);
  assign packs   = !beat_valid_q || beat_ready;
  assign unused  = ^keys_i;

  card_layout #(.Streams(Streams), .MaxLogN(MaxLogN), .LogBanks(LogBanks), .RowBits(RowBits)) u_layout (
    .lane_i      (lane_q),
    .polynomial_i(is_body),
    .index_i     (MaxLogN'(index_q & mask_q)),
    .row_o       (row),
    .bank_o      (bank)
  );

  for (genvar i = 0; i < 2 ** LogBanks; i++) begin : g_bank
    lane_ram #(.AddrWidth(RowBits), .InBlocks(1)) u_words (
      .clk_i,
      .write_i,
      .write_addr_i(row_i),
      .write_data_i(words_i[64*i+:64]),
      .read_addr_i (row_q),
      .read_data_o (words[i])
    );
  end

  always_ff @(posedge clk_i) begin
    if (beat_ready) beat_valid_q <= 1'b0;
    if (word_valid && packs) begin
      beat_q       <= wide ? {word, beat_q[255:64]} : {word[63:32], beat_q[255:32]};
      beat_valid_q <= word_fills;
    end

    signed_q  <= negates_q[3] ? -word_q : word_q;
    word_q    <= words[banks_q[2]];
    banks_q   <= '{bank, banks_q[0], banks_q[1]};
    row_q     <= row;
    valid_q   <= {valid_q[Latency-2:0], reads};
    fills_q   <= {fills_q[Latency-2:0], fills};
    negates_q <= {negates_q[Latency-3:0], ((index_q & size_q) != '0) != is_body};

    starts_q <= 1'b0;
    if (reads) {reading_q, index_q, count_q} <= {!(is_body && fills), index_q - 1'b1, count_q + 1'b1};
    if (!writing_q && !done_o) {writing_q, starts_q, reading_q, index_q, count_q} <= {3'b111, bodies_i[lane_q], 16'b0};
    if (writing_q && written) {writing_q, done_o, lane_q} <= {1'b0, lane_q == last_lane_i, lane_q + 1'b1};

    dwords_q <= (21'(size_q) | 21'd1) << wide;
    size_q   <= 16'd1 << keys_i.log_n[3:0];
    mask_q   <= core_pkg::ones(keys_i.log_n[3:0]);
    if (!rst_ni) {writing_q, starts_q, reading_q, valid_q, beat_valid_q, done_o, lane_q} <= '0;
  end

  credit_fifo #(.Latency(Latency)) u_words (
    .clk_i,
    .rst_ni,
    .room_o  (room),
    .claim_i (reads),
    .push_i  (valid_q[Latency-1]),
    .data_i  (signed_q),
    .user_i  (fills_q[Latency-1]),
    .tvalid_o(word_valid),
    .tready_i(packs),
    .tdata_o (word),
    .tuser_o (word_fills)
  );

  card_sink u_sink (
    .clk_i,
    .rst_ni   (rst_ni && writing_q),
    .start_i  (starts_q),
    .address_i(to_i[lane_q]),
    .dwords_i (dwords_q),
    .done_o   (written),
    .valid_i  (beat_valid_q),
    .ready_o  (beat_ready),
    .data_i   (beat_q),
    .axi_o,
    .axi_i,
    .stop_i,
    .quiet_o,
    .failed_o
  );

`ifndef SYNTHESIS
  TheBufferIsLeftAlone : assert property (@(posedge clk_i) disable iff (!rst_ni) !write_i);
`endif
endmodule
