// Poseidon-NDP's computation cores: fused transforms, and lanes that multiply, add and subtract, for any NTT prime.
// The twiddles stream in as they are used.
module poseidon_core #(
  parameter  int Degree       = 3,    // Stages that are fused: the paper's FD.
  parameter  int LowBandwidth = 0,    // 1 for LBHR, and 0 for HBLR.
  parameter  int Lanes        = 128,
  parameter  int Width        = 64,   // Bits of the largest modulus. The paper has 40.
  parameter  int MaxLogN      = 15,
  localparam int Twiddles     = (Lanes >> Degree) * poseidon_pkg::twiddles(Degree, LowBandwidth != 0)
) (
  input  logic                           clk_i,
  input  logic                           rst_ni,

  input  logic                           s_axis_tvalid_i,
  output logic                           s_axis_tready_o,
  input  logic [64*Lanes-1:0]            s_axis_tdata_i,
  input  logic [core_pkg::UserWidth-1:0] s_axis_tuser_i,

  input  logic                           s_operand_tvalid_i,
  output logic                           s_operand_tready_o,
  input  logic [64*Lanes-1:0]            s_operand_tdata_i,

  output logic                           m_axis_tvalid_o,
  input  logic                           m_axis_tready_i,
  output logic [64*Lanes-1:0]            m_axis_tdata_o,
  output logic                           m_axis_tlast_o,

  input  logic                           twiddle_valid_i,
  output logic                           twiddle_ready_o,
  output logic [4:0]                     twiddle_slot_o,
  output logic [32*Twiddles-1:0]         twiddle_exponents_o,
  input  logic [64*Twiddles-1:0]         twiddle_data_i,

  input  logic                           ring_valid_i,
  output logic                           ring_ready_o,
  input  logic [4:0]                     ring_slot_i,
  input  logic [63:0]                    ring_modulus_i,
  input  logic [6:0]                     ring_bits_i,
  input  logic [127:0]                   ring_reciprocal_i
);

  localparam int LogLanes = $clog2(Lanes);
  localparam int Bits = Width * Lanes;

  if (Degree < 2 || Degree > 4) begin : g_bad_degree
    $error("Degree must be from 2 to 4");
  end
  if (Lanes < 2 ** Degree || Lanes > 256 || 2 ** LogLanes != Lanes) begin : g_bad_lanes
    $error("Lanes must be a power of two from 2^Degree to 256");
  end
  if (Width < 16 || Width > 64) begin : g_bad_width
    $error("Width must be from 16 to 64");
  end
  if (MaxLogN <= LogLanes || MaxLogN > 15) begin : g_bad_size
    $error("MaxLogN must be above log2 Lanes, and at most 15");
  end

  logic            room, advance, transform, multiply, needs_twiddles, needs_operand, ntt_ready, unused;
  logic            valid, last, ntt_valid, ntt_last, mul_valid, mul_last, add_valid, add_last, out_valid, out_last;
  logic [3:0]      op, log_n;
  logic [4:0]      slot;
  logic [15:0]     beat;
  logic [Bits-1:0] narrow_in, words, transformed, results, narrow_out;

  logic [prime_pkg::constants_width(Width, Width)-1:0] constants;

  core_intake #(.Bits(Bits), .LogWords(LogLanes)) u_intake (
    .clk_i,
    .rst_ni,
    .tvalid_i  (s_axis_tvalid_i),
    .tready_o  (s_axis_tready_o),
    .tdata_i   (narrow_in),
    .tuser_i   (s_axis_tuser_i),
    .valid_o   (valid),
    .take_i    (advance && (!transform || ntt_ready)),
    .data_o    (words),
    .slot_o    (slot),
    .op_o      (op),
    .log_n_o   (log_n),
    .beat_o    (beat),
    .last_o    (last),
    .finished_i(advance && out_valid && out_last)
  );

  assign transform          = op == core_pkg::Forward || op == core_pkg::Inverse;
  assign multiply           = op == core_pkg::Multiply;
  assign needs_operand      = valid && !transform;
  assign advance            = room && (!needs_twiddles || twiddle_valid_i) && (!needs_operand || s_operand_tvalid_i);
  assign s_operand_tready_o = room && needs_operand;
  assign twiddle_ready_o    = room && needs_twiddles;
  assign ring_ready_o       = 1'b1;
  assign unused             = ^{s_axis_tdata_i, s_operand_tdata_i};

  poseidon_ntt #(
    .Degree      (Degree),
    .LowBandwidth(LowBandwidth != 0),
    .LogLanes    (LogLanes),
    .Width       (Width),
    .MaxLogN     (MaxLogN)
  ) u_ntt (
    .clk_i,
    .rst_ni,
    .enable_i        (advance && transform),
    .inverse_i       (op == core_pkg::Inverse),
    .log_n_i         (log_n),
    .ring_valid_i,
    .ring_slot_i,
    .ring_modulus_i,
    .ring_bits_i,
    .ring_reciprocal_i,
    .needs_twiddles_o(needs_twiddles),
    .twiddle_slot_o,
    .exponents_o     (twiddle_exponents_o),
    .twiddles_i      (twiddle_data_i),
    .ready_o         (ntt_ready),
    .valid_i         (valid),
    .slot_i          (slot),
    .beat_i          (beat),
    .last_i          (last),
    .lanes_i         (words),
    .valid_o         (ntt_valid),
    .last_o          (ntt_last),
    .lanes_o         (transformed)
  );

  ring_table #(.Width(Width), .Extra(Width)) u_rings (
    .clk_i,
    .ring_valid_i,
    .ring_slot_i,
    .ring_modulus_i,
    .ring_bits_i,
    .ring_reciprocal_i,
    .slot_i     (slot),
    .constants_o(constants)
  );

  for (genvar i = 0; i < Lanes; i++) begin : g_lane
    assign narrow_in[Width*i+:Width] = s_axis_tdata_i[64*i+:Width];
    assign m_axis_tdata_o[64*i+:64]  = 64'(narrow_out[Width*i+:Width]);

    poseidon_lane #(.Width(Width)) u_lane (
      .clk_i,
      .enable_i   (advance && !transform),
      .multiply_i (multiply),
      .subtract_i (op == core_pkg::Subtract),
      .constants_i(constants),
      .a_i        (words[Width*i+:Width]),
      .b_i        (s_operand_tdata_i[64*i+:Width]),
      .result_o   (results[Width*i+:Width])
    );
  end

  pipe_delay #(.Width(2), .Cycles(prime_pkg::BarrettCycles), .Cleared(1)) u_mul_control (
    .clk_i,
    .rst_ni,
    .enable_i(advance),
    .data_i  ({valid && multiply, last}),
    .data_o  ({mul_valid, mul_last})
  );

  pipe_delay #(.Width(2), .Cleared(1)) u_add_control (
    .clk_i,
    .rst_ni,
    .enable_i(advance),
    .data_i  ({needs_operand && !multiply, last}),
    .data_o  ({add_valid, add_last})
  );

  assign out_valid = ntt_valid || mul_valid || add_valid;
  assign out_last  = transform ? ntt_last : multiply ? mul_last : add_last;

  core_outlet #(.Bits(Bits)) u_outlet (
    .clk_i,
    .rst_ni,
    .room_o  (room),
    .push_i  (advance && out_valid),
    .data_i  (transform ? transformed : results),
    .last_i  (out_last),
    .tvalid_o(m_axis_tvalid_o),
    .tready_i(m_axis_tready_i),
    .tdata_o (narrow_out),
    .tlast_o (m_axis_tlast_o)
  );

endmodule
