// The platform paper's whole CMux around its NTT circuit, on either torus. Words stream from the accumulator through
// rotation and decomposition into the NTT, and from there through the key's multipliers into the sums. Those
// follow the last digits into the circuit, and their inverse transform is added to the accumulator.
//
// Everything moves in pairs of polynomials. With k even, the last pair has one of zeros.
module cmux_core #(
  parameter int Butterflies = 32,
  parameter int Lanes       = 4,   // Words of each polynomial in a beat.
  parameter int TorusBits   = 64,  // 32 leaves the 64-bit torus out.
  parameter int MaxLogN     = 14   // It holds 2^MaxLogN / N pairs.
) (
  input  logic                           clk_i,
  input  logic                           rst_ni,

  input  logic                           s_axis_tvalid_i,
  output logic                           s_axis_tready_o,
  input  logic [128*Lanes-1:0]           s_axis_tdata_i,
  input  logic [core_pkg::UserWidth-1:0] s_axis_tuser_i,

  input  logic                           s_operand_tvalid_i,
  output logic                           s_operand_tready_o,
  input  logic [256*Lanes-1:0]           s_operand_tdata_i,

  output logic                           m_axis_tvalid_o,
  input  logic                           m_axis_tready_i,
  output logic [128*Lanes-1:0]           m_axis_tdata_o,
  output logic                           m_axis_tlast_o
);

  localparam int LogLanes = $clog2(Lanes);
  localparam int AddrWidth = MaxLogN - LogLanes;
  localparam int Words = 2 * Lanes;
  localparam int Bits = TorusBits;

  if (Lanes < 2) begin : g_bad_lanes
    $error("Lanes must be at least 2");
  end
  if (TorusBits != 32 && TorusBits != 64) begin : g_bad_torus
    $error("TorusBits must be 32 or 64");
  end

  logic                 room, in_valid, in_last, step, loads, stores, start, out_valid, out_last, unused;
  logic [3:0]           op, log_n, log_beats;
  logic [4:0]           slot, base_log;
  logic [2:0]           last_pair;
  logic [7:0]           levels;
  logic [15:0]          in_beat;
  logic [64*Words-1:0]  in_words, stored;

  core_intake #(.Bits(64 * Words), .LogWords(LogLanes), .Serial(1)) u_intake (
    .clk_i,
    .rst_ni,
    .tvalid_i  (s_axis_tvalid_i),
    .tready_o  (s_axis_tready_o),
    .tdata_i   (s_axis_tdata_i),
    .tuser_i   (s_axis_tuser_i),
    .valid_o   (in_valid),
    .take_i    (room),
    .data_o    (in_words),
    .slot_o    (slot),
    .op_o      (op),
    .log_n_o   (log_n),
    .beat_o    (in_beat),
    .last_o    (in_last),
    .finished_i(room && out_valid && out_last)
  );

  // A step starts only with room for its one result, so nothing later waits for the outlet.
  assign step      = op == core_pkg::Step;
  assign stores    = op == core_pkg::Store;
  assign loads     = in_valid && room && op == core_pkg::Load;
  assign start     = in_valid && room && step;
  assign log_beats = log_n - 4'(LogLanes);
  assign base_log  = in_words[core_pkg::StepBaseLog+:5];
  assign levels    = step ? in_words[core_pkg::StepLevels+:8] : 8'd1;
  assign last_pair = step ? in_words[core_pkg::StepGlweDimension+1+:3] : '0;

  // The four walks of a step: digits into the circuit, spectra out, sums in, and results out. A store uses the first.
  localparam int Digits = 0, Spectra = 1, Sums = 2, Results = 3;

  logic [3:0] next, active, last;

  for (genvar w = 0; w < 4; w++) begin : g_walk
    logic [7:0]           level;
    logic [2:0]           pair;
    logic [15:0]          beat;
    logic [AddrWidth-1:0] addr;
    logic                 unused_by_some;

    cmux_counter #(.AddrWidth(AddrWidth)) u_counter (
      .clk_i,
      .rst_ni,
      .log_beats_i(log_beats),
      .last_pair_i(last_pair),
      .levels_i   (w < Sums ? levels : 8'd1),
      .start_i    (start || w == Digits && in_valid && room && stores),
      .next_i     (next[w]),
      .active_o   (active[w]),
      .level_o    (level),
      .pair_o     (pair),
      .beat_o     (beat),
      .addr_o     (addr),
      .last_o     (last[w])
    );

    assign unused_by_some = ^{level, pair, beat, addr};
  end

  logic                  ntt_ready, ntt_valid, ntt_take, digits_valid, sums_valid_q, fetched_q, fetched_last_q;
  logic                  multiplies, completed, adds, add_last, unused_ntt_last;
  logic [2:0]            column_pair_q;
  logic [4:0]            unused_ntt_user;
  logic [15:0]           completed_q;
  logic [AddrWidth-1:0]  slot_addr, add_addr, late_addr_q;
  logic [64*Words-1:0]   digits, sums, transformed;
  logic [Bits*Words-1:0] words, rotated, written;

  assign slot_addr     = AddrWidth'(16'(slot[2:0]) << log_beats);
  assign next[Digits]  = stores ? room : ntt_ready || !digits_valid;
  assign multiplies    = active[Spectra] && ntt_valid && s_operand_tvalid_i;
  assign next[Spectra] = multiplies && column_pair_q == last_pair;
  assign next[Sums]    = (ntt_ready || !sums_valid_q) && g_walk[Sums].beat < completed_q;
  assign next[Results] = !active[Spectra] && ntt_valid;
  assign ntt_take      = next[Spectra] || next[Results];
  assign unused        = ^{in_words, in_beat, slot[3], last[Spectra], last[Sums]};

  assign s_operand_tready_o = active[Spectra] && ntt_valid;

  always_ff @(posedge clk_i) begin
    if (start) column_pair_q <= '0;
    else if (multiplies) column_pair_q <= next[Spectra] ? '0 : column_pair_q + 1'b1;
    completed_q <= start ? '0 : completed_q + 16'(completed);
    late_addr_q <= g_walk[Results].addr;
    if (ntt_ready || !sums_valid_q) sums_valid_q <= active[Sums] && next[Sums];
    if (room) {fetched_q, fetched_last_q} <= {stores && active[Digits], last[Digits]};
    if (!rst_ni) {sums_valid_q, fetched_q} <= '0;
  end

  // A load to a slot from 16 up changes only the copy that is rotated, which makes a step choose between the two.
  for (genvar s = 0; s < 2; s++) begin : g_side
    cmux_accumulator #(.LogLanes(LogLanes), .Bits(Bits), .AddrWidth(AddrWidth)) u_accumulator (
      .clk_i,
      .log_beats_i (log_beats),
      .rotation_i  (in_words[15:0]),
      .write_i     (adds || loads && !slot[4]),
      .write_copy_i(adds || loads),
      .write_addr_i(step ? add_addr : slot_addr | AddrWidth'(in_beat)),
      .write_data_i(written[Bits*Lanes*s+:Bits*Lanes]),
      .read_i      (step && !active[Spectra] || active[Digits] && next[Digits]),
      .read_addr_i (stores ? slot_addr | g_walk[Digits].addr : active[Digits] ? g_walk[Digits].addr : late_addr_q),
      .words_o     (words[Bits*Lanes*s+:Bits*Lanes]),
      .rotated_o   (rotated[Bits*Lanes*s+:Bits*Lanes])
    );
  end

  cmux_decomposer #(.Words(Words), .Bits(Bits), .AddrWidth(AddrWidth)) u_decomposer (
    .clk_i,
    .rst_ni,
    .enable_i  (step && next[Digits]),
    .base_log_i(base_log),
    .kept_i    ($clog2(Bits)'(8'(base_log) * levels)),
    .valid_i   (active[Digits]),
    .first_i   (g_walk[Digits].level == '0),
    .addr_i    (g_walk[Digits].addr),
    .words_i   (words),
    .rotated_i (rotated),
    .valid_o   (digits_valid),
    .digits_o  (digits)
  );

  ntt_core #(.Butterflies(Butterflies), .StreamWords(Lanes), .MaxLogN(MaxLogN)) u_ntt (
    .clk_i,
    .rst_ni,
    .s_axis_tvalid_i(digits_valid || sums_valid_q),
    .s_axis_tready_o(ntt_ready),
    .s_axis_tdata_i (sums_valid_q ? sums : digits),
    .s_axis_tuser_i ({sums_valid_q, log_n}),
    .m_axis_tvalid_o(ntt_valid),
    .m_axis_tready_i(ntt_take),
    .m_axis_tdata_o (transformed),
    .m_axis_tuser_o (unused_ntt_user),
    .m_axis_tlast_o (unused_ntt_last)
  );

  cmux_mac #(.Lanes(Lanes), .AddrWidth(AddrWidth)) u_mac (
    .clk_i,
    .rst_ni,
    .valid_i    (multiplies),
    .first_i    (g_walk[Spectra].level == '0 && g_walk[Spectra].pair == '0),
    .final_i    (g_walk[Spectra].level == levels - 8'd1 && g_walk[Spectra].pair == last_pair && next[Spectra]),
    .addr_i     (AddrWidth'(16'(column_pair_q) << log_beats | g_walk[Spectra].beat)),
    .spectra_i  (transformed),
    .key_i      (s_operand_tdata_i),
    .completed_o(completed),
    .read_i     (active[Sums] && next[Sums]),
    .read_addr_i(g_walk[Sums].addr),
    .sums_o     (sums)
  );

  // ADD32_ACC.
  pipe_delay #(.Width(AddrWidth + 2), .Cycles(2), .Cleared(1)) u_add_control (
    .clk_i,
    .rst_ni,
    .enable_i(1'b1),
    .data_i  ({active[Results] && next[Results], last[Results], g_walk[Results].addr}),
    .data_o  ({adds, add_last, add_addr})
  );

  for (genvar i = 0; i < Words; i++) begin : g_word
    logic [Bits-1:0] lifted;

    cmux_lift #(.Bits(Bits)) u_lift (
      .clk_i,
      .wide_i   (in_words[core_pkg::StepWide]),
      .residue_i(transformed[64*i+:64]),
      .torus_o  (lifted)
    );

    assign written[Bits*i+:Bits] = step ? words[Bits*i+:Bits] + lifted : in_words[64*i+63-:Bits];
    assign stored[64*i+:64]      = 64'(words[Bits*i+:Bits]) << (64 - Bits);
  end

  assign out_valid = stores ? fetched_q : loads && in_last || adds && add_last;
  assign out_last  = !stores || fetched_last_q;

  core_outlet #(.Bits(64 * Words)) u_outlet (
    .clk_i,
    .rst_ni,
    .room_o  (room),
    .push_i  (room && out_valid),
    .data_i  (stored),
    .last_i  (out_last),
    .tvalid_o(m_axis_tvalid_o),
    .tready_i(m_axis_tready_i),
    .tdata_o (m_axis_tdata_o),
    .tlast_o (m_axis_tlast_o)
  );

endmodule
