// HEPU's HE core: RingAdd, RingSub, RingMul, RingRound and the CRT, two words a cycle, over a tower of moduli.
// The CRT's twist streams in, and shares RingMul: before a forward transform, and after an inverse one.
module hepu_core #(
  parameter int MaxLogN = 14,
  parameter int Slots   = 32   // Moduli whose twiddles it keeps.
) (
  input  logic                           clk_i,
  input  logic                           rst_ni,

  input  logic                           s_axis_tvalid_i,
  output logic                           s_axis_tready_o,
  input  logic [127:0]                   s_axis_tdata_i,
  input  logic [core_pkg::UserWidth-1:0] s_axis_tuser_i,

  input  logic                           s_operand_tvalid_i,
  output logic                           s_operand_tready_o,
  input  logic [127:0]                   s_operand_tdata_i,

  output logic                           m_axis_tvalid_o,
  input  logic                           m_axis_tready_i,
  output logic [127:0]                   m_axis_tdata_o,
  output logic                           m_axis_tlast_o,

  input  logic                           twiddle_valid_i,
  output logic                           twiddle_ready_o,
  output logic [4:0]                     twiddle_slot_o,
  output logic [63:0]                    twiddle_exponents_o,
  input  logic [127:0]                   twiddle_data_i,

  input  logic                           ring_valid_i,
  output logic                           ring_ready_o,
  input  logic [4:0]                     ring_slot_i,
  input  logic [3:0]                     ring_log_n_i,
  input  logic [63:0]                    ring_modulus_i,
  input  logic [6:0]                     ring_bits_i,
  input  logic [127:0]                   ring_reciprocal_i
);

  if (MaxLogN < 4 || MaxLogN > 15) begin : g_bad_size
    $error("MaxLogN must be from 4 to 15");
  end
  if (Slots < 1 || Slots > 32) begin : g_bad_slots
    $error("Slots must be from 1 to 32");
  end

  logic         room, advance, forward, inverse, transform, adds, rounds, filling, fill;
  logic         in_valid, ntt_valid, valid, mul_valid, mul_last, add_valid, add_last, out_valid, out_last;
  logic         needs_twist, needs_operand, unused_last;
  logic [3:0]   op, log_n;
  logic [4:0]   in_slot, ntt_slot, slot, mul_slot;
  logic [15:0]  in_beat, ntt_beat, beat, last_beat, fill_index;
  logic [127:0] in_pair, ntt_pair, pair, products, sums, late_sums, rounded, out_pair;

  logic [hepu_pkg::Constants-1:0] constants;

  core_intake #(.Bits(128), .LogWords(1)) u_intake (
    .clk_i,
    .rst_ni,
    .tvalid_i  (s_axis_tvalid_i),
    .tready_o  (s_axis_tready_o),
    .tdata_i   (s_axis_tdata_i),
    .tuser_i   (s_axis_tuser_i),
    .valid_o   (in_valid),
    .take_i    (advance),
    .data_o    (in_pair),
    .slot_o    (in_slot),
    .op_o      (op),
    .log_n_o   (log_n),
    .beat_o    (in_beat),
    .last_o    (unused_last),
    .finished_i(advance && out_valid && out_last)
  );

  assign forward   = op == core_pkg::Forward;
  assign inverse   = op == core_pkg::Inverse;
  assign transform = forward || inverse;
  assign adds      = op == core_pkg::Add || op == core_pkg::Subtract;
  assign rounds    = op == core_pkg::Round;
  assign last_beat = core_pkg::ones(log_n - 4'd1);

  // What the ring circuits work on.
  assign valid = inverse ? ntt_valid : in_valid;
  assign slot  = inverse ? ntt_slot : in_slot;
  assign beat  = inverse ? ntt_beat : in_beat;
  assign pair  = inverse ? ntt_pair : in_pair;

  assign needs_twist        = valid && transform;
  assign needs_operand      = valid && !transform;
  assign advance            = room && (!needs_twist || twiddle_valid_i) && (!needs_operand || s_operand_tvalid_i);
  assign s_operand_tready_o = room && needs_operand;
  assign twiddle_ready_o    = room && needs_twist || filling;
  assign twiddle_slot_o     = slot;

  twiddle_filler u_filler (
    .clk_i,
    .rst_ni,
    .ring_valid_i,
    .ring_ready_o,
    .twiddle_valid_i,
    .filling_o(filling),
    .index_o  (fill_index),
    .last_i   (fill_index == core_pkg::ones(ring_log_n_i - 4'd1)),
    .write_o  (fill)
  );

  ring_table #(.Extra(hepu_pkg::Extra)) u_rings (
    .clk_i,
    .ring_valid_i,
    .ring_slot_i,
    .ring_modulus_i,
    .ring_bits_i,
    .ring_reciprocal_i,
    .slot_i     (slot),
    .constants_o(constants)
  );

  for (genvar i = 0; i < 2; i++) begin : g_lane
    logic [15:0] index;
    logic [63:0] word, operand;

    assign index   = beat << 1 | 16'(i);
    assign word    = pair[64*i+:64];
    assign operand = s_operand_tdata_i[64*i+:64];

    assign twiddle_exponents_o[32*i+:32] =
        filling ? core_pkg::power(fill_index << 1, 1'b0) : core_pkg::power(inverse ? -index : index, inverse);

    hepu_ring_mul u_mul (
      .clk_i,
      .rst_ni,
      .enable_i   (advance && !adds && !rounds),
      .constants_i(constants),
      .x_i        (word),
      .y_i        (transform ? twiddle_data_i[64*i+:64] : operand),
      .product_o  (products[64*i+:64])
    );

    hepu_ring_round u_round (
      .clk_i,
      .rst_ni,
      .enable_i   (advance && rounds),
      .constants_i(constants),
      .d_i        (word),
      .target_i   (operand),
      .rounded_o  (rounded[64*i+:64])
    );

    prime_sub u_add (
      .modulus_i(constants[63:0]),
      .a_i      (word),
      .b_i      (op == core_pkg::Add ? constants[63:0] - operand : operand),
      .diff_o   (sums[64*i+:64])
    );
  end

  pipe_delay #(.Width(7), .Cycles(hepu_pkg::MulCycles), .Cleared(1)) u_mul_control (
    .clk_i,
    .rst_ni,
    .enable_i(advance && !adds),
    .data_i  ({valid, beat == last_beat, slot}),
    .data_o  ({mul_valid, mul_last, mul_slot})
  );

  pipe_delay #(.Width(130), .Cycles(hepu_pkg::AddCycles), .Cleared(1)) u_sums (
    .clk_i,
    .rst_ni,
    .enable_i(advance && adds),
    .data_i  ({valid, beat == last_beat, sums}),
    .data_o  ({add_valid, add_last, late_sums})
  );

  hepu_ntt #(.MaxLogN(MaxLogN), .LogSlots($clog2(Slots))) u_ntt (
    .clk_i,
    .rst_ni,
    .enable_i    (advance && transform),
    .inverse_i   (inverse),
    .log_n_i     (log_n),
    .ring_valid_i,
    .ring_slot_i,
    .ring_log_n_i,
    .ring_modulus_i,
    .ring_bits_i,
    .ring_reciprocal_i,
    .fill_i      (fill),
    .fill_index_i(fill_index),
    .fill_data_i (twiddle_data_i[63:0]),
    .valid_i     (inverse ? in_valid : mul_valid),
    .slot_i      (inverse ? in_slot : mul_slot),
    .pair_i      (inverse ? in_pair : products),
    .valid_o     (ntt_valid),
    .slot_o      (ntt_slot),
    .beat_o      (ntt_beat),
    .pair_o      (ntt_pair)
  );

  assign out_valid = forward ? ntt_valid : adds ? add_valid : mul_valid;
  assign out_last  = forward ? ntt_beat == last_beat : adds ? add_last : mul_last;
  assign out_pair  = forward ? ntt_pair : adds ? late_sums : rounds ? rounded : products;

  core_outlet #(.Bits(128)) u_outlet (
    .clk_i,
    .rst_ni,
    .room_o  (room),
    .push_i  (advance && out_valid),
    .data_i  (out_pair),
    .last_i  (out_last),
    .tvalid_o(m_axis_tvalid_o),
    .tready_i(m_axis_tready_i),
    .tdata_o (m_axis_tdata_o),
    .tlast_o (m_axis_tlast_o)
  );

endmodule
