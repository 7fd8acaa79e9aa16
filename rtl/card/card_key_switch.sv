// Switches the keys of a batch in one pass over KSK. It takes the mask in groups of Ports words, since each port reads the
// rows of one word. It makes one batch between resets. But for writing the results, a batch that is not full takes as long
// as one that is.
(* keep_hierarchy *)
module card_key_switch
  import card_pkg::*;
#(
  parameter int Batch = 1,
  parameter int Ports = 4
) (
  input  logic                   clk_i,
  input  logic                   rst_ni,
  input  keys_t                  keys_i,
  input  lane_t                  last_lane_i,
  input  logic [Batch-1:0][31:0] from_i,
  input  logic [Batch-1:0][31:0] to_i,
  output logic                   done_o,
  output read_req_t              read_o,
  input  read_rsp_t              read_i,
  output write_req_t             write_o,
  input  write_rsp_t             write_i,
  output read_req_t              keys_o[Ports],
  input  read_rsp_t              key_answers_i[Ports],
  // As card_source's.
  input  logic                   stop_i,
  output logic                   quiet_o,
  output logic                   failed_o
);
  localparam int LogPorts = $clog2(Ports), Latency = 4 + LogPorts;  // valid_q[Latency] is card_row_sum's write.
  localparam lane_t LastLane = lane_t'(Batch - 1);

  logic [2:0] quiet, failed;
  logic       wide, unused;

  assign wide     = keys_i.wide[0];
  assign quiet_o  = &quiet;
  assign failed_o = |failed;

  // The samples' words, group by group. The bodies are read first, as a group of which only the first word counts.
  logic [Batch-1:0][63:0] bodies_q;
  logic [63:0]            word;
  logic [15:0]            size_q, word_q;
  lane_t                  asked_lane_q, body_lane_q;
  logic                   asks_q, range_ready, word_valid, word_last, digits_take, in_bodies_q, is_body_q;

  always_ff @(posedge clk_i) begin
    if (asks_q && range_ready) begin
      asked_lane_q <= asked_lane_q == LastLane ? '0 : asked_lane_q + 1'b1;
      if (asked_lane_q == LastLane) begin
        word_q <= word_q == size_q ? '0 : word_q + 16'(Ports);
        asks_q <= word_q + 16'(Ports) != size_q;
      end
    end
    if (in_bodies_q && word_valid) begin
      if (is_body_q) bodies_q <= (Batch * 64)'({word, bodies_q} >> 64);
      is_body_q <= word_last;
      if (word_last) {in_bodies_q, body_lane_q} <= {body_lane_q != LastLane, body_lane_q + 1'b1};
    end
    size_q <= 16'd1 << keys_i.log_n[3:0];
    if (!rst_ni) {asks_q, in_bodies_q, is_body_q, asked_lane_q, body_lane_q, word_q} <= {3'b111, 8'b0, size_q};
  end

  // A lane that the batch leaves empty repeats the first sample.
  card_words u_words (
    .clk_i,
    .rst_ni,
    .wide_i       (wide),
    .range_valid_i(asks_q),
    .range_ready_o(range_ready),
    .address_i    (from_i[asked_lane_q > last_lane_i ? 0 : 32'(asked_lane_q)] + (32'(word_q) << wide)),
    .words_i      (17'(Ports)),
    .valid_o      (word_valid),
    .ready_i      (in_bodies_q || digits_take),
    .word_o       (word),
    .last_o       (word_last),
    .axi_o        (read_o),
    .axi_i        (read_i),
    .stop_i,
    .quiet_o      (quiet[0]),
    .failed_o     (failed[0])
  );

  // The sums of the rows.
  factor_t [Batch-1:0][Ports-1:0] factors, factors_q;
  beat_t   [Ports-1:0]            rows;
  beat_t                          stored[Batch];
  logic    [LogRowBeats-1:0]      read_beat_q, write_beat_q, last_beat_q;
  logic    [Latency:0]            valid_q, ends_q;
  logic    [Latency-2:0]          first_q;
  logic    [19:0]                 rows_left_q;
  logic    [2:0]                  last_dword_q;
  logic    [1:0]                  pause_q;
  logic                           factors_valid, factors_ready, rows_valid, row_ends, in_row_q, first_row_q, issues, drains;

  card_digits #(.Words(Batch * Ports)) u_digits (
    .clk_i,
    .rst_ni,
    .keys_i,
    .word_valid_i(word_valid && !in_bodies_q),
    .word_ready_o(digits_take),
    .word_i      (word),
    .valid_o     (factors_valid),
    .ready_i     (factors_ready),
    .factors_o   (factors)
  );

  card_rows #(.Ports(Ports)) u_rows (
    .clk_i,
    .rst_ni,
    .keys_i,
    .valid_o (rows_valid),
    .ready_i (in_row_q),
    .data_o  (rows),
    .last_o  (row_ends),
    .axi_o   (keys_o),
    .axi_i   (key_answers_i),
    .stop_i,
    .quiet_o (quiet[1]),
    .failed_o(failed[1])
  );

  assign factors_ready = !in_row_q && pause_q == '0;
  assign issues        = in_row_q && rows_valid;
  assign unused        = ^keys_i;

  always_ff @(posedge clk_i) begin
    if (pause_q != '0) pause_q <= pause_q - 1'b1;
    if (factors_valid && factors_ready) {in_row_q, factors_q} <= {1'b1, factors};
    // A sum can be read again four cycles after its last read, so a very short row must wait for the one before.
    if (issues && row_ends) {in_row_q, first_row_q, pause_q, rows_left_q} <= {2'b0, last_beat_q < 2 ? 2'd2 : 2'd0, rows_left_q - 1'b1};
    if (valid_q[Latency-3] || drains) read_beat_q <= read_beat_q == last_beat_q ? '0 : read_beat_q + 1'b1;
    if (valid_q[Latency]) write_beat_q <= ends_q[Latency] ? '0 : write_beat_q + 1'b1;
    valid_q <= {valid_q[Latency-1:0], issues};
    ends_q  <= {ends_q[Latency-1:0], row_ends};
    first_q <= {first_q[Latency-3:0], first_row_q};

    {last_beat_q, last_dword_q} <= (LogRowBeats + 3)'(keys_i.row_dwords - 1'b1);
    if (!rst_ni) begin
      {in_row_q, pause_q, read_beat_q, write_beat_q, valid_q} <= '0;
      first_row_q <= 1'b1;
      rows_left_q <= 20'(keys_i.ks_levels) << keys_i.log_n[3:0] >> LogPorts;
    end
  end

  for (genvar word_lane = 0; word_lane < 4; word_lane++) begin : g_word
    logic [Ports-1:0][63:0] words;

    for (genvar port = 0; port < Ports; port++) begin : g_port
      assign words[port] = rows[port][64*word_lane+:64];
    end

    for (genvar lane = 0; lane < Batch; lane++) begin : g_lane
      card_row_sum #(.Ports(Ports)) u_sum (
        .clk_i,
        .enable_i    (rst_ni),
        .wide_i      (wide),
        .words_i     (words),
        .factors_i   (factors_q[lane]),
        .read_beat_i (read_beat_q),
        .stored_o    (stored[lane][64*word_lane+:64]),
        .first_i     (first_q[Latency-2]),
        .write_i     (valid_q[Latency]),
        .write_beat_i(write_beat_q)
      );
    end
  end

  // The sums leave one by one, each with its sample's body added to its last word.
  beat_t       chosen_q, body_q, result_q, result;
  lane_t       lane_q;
  logic [3:0]  draining_q;
  logic [1:0]  is_last_q;
  logic [63:0] body;
  logic        writing_q, starts_q, reading_q, room, result_valid, result_ready, written, unused_user;

  assign drains = reading_q && room;
  assign body   = wide || last_dword_q[0] ? bodies_q[lane_q] : bodies_q[lane_q] >> 32;

  always_ff @(posedge clk_i) begin
    if (writing_q) begin
      for (int i = 0; i < 4; i++) begin
        result_q[64*i+:64] <= add_words(chosen_q[64*i+:64], body_q[64*i+:64], wide);
        body_q[64*i+:64]   <= is_last_q[1] && last_dword_q[2:1] == 2'(i) ? body : '0;
      end
      chosen_q <= stored[32'(lane_q)];
    end
    draining_q <= {draining_q[2:0], drains};
    is_last_q  <= {is_last_q[0], read_beat_q == last_beat_q};
    starts_q   <= 1'b0;
    if (!writing_q && !done_o && rows_left_q == '0 && valid_q == '0) {writing_q, starts_q, reading_q} <= '1;
    if (drains && read_beat_q == last_beat_q) reading_q <= 1'b0;
    if (writing_q && written) {writing_q, done_o, lane_q} <= {1'b0, lane_q == last_lane_i, lane_q + 1'b1};
    if (!rst_ni) {writing_q, starts_q, reading_q, draining_q, done_o, lane_q} <= '0;
  end

  credit_fifo #(.Bits(256), .Latency(4)) u_results (
    .clk_i,
    .rst_ni,
    .room_o  (room),
    .claim_i (drains),
    .push_i  (draining_q[3]),
    .data_i  (result_q),
    .user_i  (1'b0),
    .tvalid_o(result_valid),
    .tready_i(result_ready),
    .tdata_o (result),
    .tuser_o (unused_user)
  );

  card_sink u_sink (
    .clk_i,
    .rst_ni   (rst_ni && writing_q),
    .start_i  (starts_q),
    .address_i(to_i[lane_q]),
    .dwords_i (21'(keys_i.row_dwords)),
    .done_o   (written),
    .valid_i  (result_valid),
    .ready_o  (result_ready),
    .data_i   (result),
    .axi_o    (write_o),
    .axi_i    (write_i),
    .stop_i,
    .quiet_o  (quiet[2]),
    .failed_o (failed[2])
  );

`ifndef SYNTHESIS
  NoSumIsReadEarly : assert property (@(posedge clk_i) disable iff (!rst_ni) valid_q[Latency-3] && valid_q[Latency] |-> read_beat_q != write_beat_q);
`endif
endmodule
