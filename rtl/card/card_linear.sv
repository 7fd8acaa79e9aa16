// A linear instruction, at a beat in each cycle: out = factor a, plus or minus b, plus a term in the body. It runs one
// between resets, and begins it when it leaves reset.
(* keep_hierarchy *)
module card_linear
  import card_pkg::*;
(
  input  logic       clk_i,
  input  logic       rst_ni,
  input  linear_t    job_i,
  output logic       done_o,
  output read_req_t  read_o[2],
  input  read_rsp_t  read_i[2],
  output write_req_t write_o,
  input  write_rsp_t write_i,
  // As card_source's.
  input  logic       stop_i,
  output logic       quiet_o,
  output logic       failed_o
);
  localparam int Latency = 5;

  beat_t              beats[2], sum_q, result;
  logic [Latency-1:0] valid_q;
  logic [2:0]         quiet, failed, last_dword_q;
  logic [1:0]         valid, last, unused_ready;
  logic               wide, started_q, room, takes, ends_q, result_valid, result_ready, unused_user, unused;

  assign wide     = job_i.wide[0];
  assign takes    = &valid && room;
  assign quiet_o  = &quiet;
  assign failed_o = |failed;
  assign unused   = ^{job_i, last[1]};

  always_ff @(posedge clk_i) begin
    started_q    <= rst_ni;
    valid_q      <= rst_ni ? {valid_q[Latency-2:0], takes} : '0;
    ends_q       <= last[0];
    last_dword_q <= job_i.dwords[2:0] - 1'b1;
  end

  for (genvar side = 0; side < 2; side++) begin : g_side
    card_source u_source (
      .clk_i,
      .rst_ni,
      .range_valid_i(rst_ni && !started_q),
      .range_ready_o(unused_ready[side]),
      .address_i    (side == 0 ? job_i.a : job_i.b),
      .dwords_i     (job_i.dwords[20:0]),
      .valid_o      (valid[side]),
      .ready_i      (takes),
      .data_o       (beats[side]),
      .last_o       (last[side]),
      .axi_o        (read_o[side]),
      .axi_i        (read_i[side]),
      .stop_i,
      .quiet_o      (quiet[side]),
      .failed_o     (failed[side])
    );
  end

  for (genvar lane = 0; lane < 4; lane++) begin : g_lane
    logic [63:0] product, other_q[4], term_q;

    card_multiplier u_multiplier (
      .clk_i,
      .enable_i ({valid_q[2:0], takes}),
      .wide_i   (wide),
      .words_i  (beats[0][64*lane+:64]),
      .factor_i (job_i.factor),
      .product_o(product)
    );

    // Minus b is its complement, plus one in each word. No instruction both subtracts and has a term.
    always_ff @(posedge clk_i) begin
      if (takes || valid_q != '0) begin
        sum_q[64*lane+:64] <= add_words(product, other_q[3], wide);
        other_q[3]         <= other_q[2];
        other_q[2]         <= add_words(other_q[1], term_q, wide);
        other_q[1]         <= other_q[0];
        other_q[0]         <= (beats[1][64*lane+:64] ^ {64{job_i.subtracts[0]}}) & {64{job_i.adds[0] || job_i.subtracts[0]}};
        term_q             <= job_i.subtracts[0] ? {31'b0, !wide, 32'd1}
                            : !ends_q || last_dword_q[2:1] != 2'(lane) ? '0
                            : wide ? job_i.term : 64'(job_i.term[31:0]) << (last_dword_q[0] ? 32 : 0);
      end
    end
  end

  credit_fifo #(.Bits(256), .Latency(Latency)) u_results (
    .clk_i,
    .rst_ni,
    .room_o  (room),
    .claim_i (takes),
    .push_i  (valid_q[Latency-1]),
    .data_i  (sum_q),
    .user_i  (1'b0),
    .tvalid_o(result_valid),
    .tready_i(result_ready),
    .tdata_o (result),
    .tuser_o (unused_user)
  );

  card_sink u_sink (
    .clk_i,
    .rst_ni,
    .start_i  (rst_ni && !started_q),
    .address_i(job_i.out),
    .dwords_i (job_i.dwords[20:0]),
    .done_o,
    .valid_i  (result_valid),
    .ready_o  (result_ready),
    .data_i   (result),
    .axi_o    (write_o),
    .axi_i    (write_i),
    .stop_i,
    .quiet_o  (quiet[2]),
    .failed_o (failed[2])
  );
endmodule
