// The FHEW accelerator's RGSW accumulator: one INTT, signed digit decomposition, and four NTTs that also multiply
// by the key. The accumulator stays in the NTT domain, and its two polynomials take turns on the datapath.
module fhew_core #(
  parameter int Pes       = 32,
  parameter int Width     = 27,  // Bits of the largest modulus. Twiddles and keys are multiplied by 2^Width.
  parameter int DigitBits = 7,
  parameter int MaxLogN   = 10
) (
  input  logic                               clk_i,
  input  logic                               rst_ni,

  input  logic                               s_axis_tvalid_i,
  output logic                               s_axis_tready_o,
  input  logic [64*Pes-1:0]                  s_axis_tdata_i,
  input  logic [core_pkg::UserWidth-1:0]     s_axis_tuser_i,

  input  logic                               s_operand_tvalid_i,
  output logic                               s_operand_tready_o,
  input  logic [64*Pes*fhew_pkg::Digits-1:0] s_operand_tdata_i,

  output logic                               m_axis_tvalid_o,
  input  logic                               m_axis_tready_i,
  output logic [64*Pes-1:0]                  m_axis_tdata_o,
  output logic                               m_axis_tlast_o,

  input  logic                               twiddle_valid_i,
  output logic                               twiddle_ready_o,
  output logic [32*Pes-1:0]                  twiddle_exponents_o,
  input  logic [64*Pes-1:0]                  twiddle_data_i,

  input  logic                               ring_valid_i,
  output logic                               ring_ready_o,
  input  logic [3:0]                         ring_log_n_i,
  input  logic [63:0]                        ring_modulus_i,
  input  logic [63:0]                        ring_montgomery_i
);

  localparam int LogPes = $clog2(Pes);
  localparam int Digits = fhew_pkg::Digits;
  localparam int Bits = Width * Pes;
  localparam int BeatWidth = MaxLogN - LogPes;
  localparam int FillWidth = BeatWidth + 3;
  localparam int Read = fhew_pkg::ReadCycles;

  if (Pes < 2 || Pes > 64 || 2 ** LogPes != Pes) begin : g_bad_count
    $error("Pes must be a power of two from 2 to 64");
  end
  if (Width > 64 || Width <= DigitBits || Width > Digits * DigitBits) begin : g_bad_width
    $error("Width must be above DigitBits, and at most 4 * DigitBits and 64");
  end
  if (MaxLogN < LogPes + 2 || MaxLogN > LogPes + 12 || MaxLogN > 15) begin : g_bad_size
    $error("MaxLogN must be from log2 Pes + 2 to log2 Pes + 12, and at most 15");
  end

  logic                   room, advance, in_valid, in_last, step, loads, fill, fill_inverse, unused;
  logic                   inverse_done, forward_done, summed, second, needs_key, out_valid, out_last;
  logic [3:0]             op, log_n, fill_top;
  logic [4:0]             slot;
  logic [15:0]            in_beat, fill_index;
  logic [Width-1:0]       modulus, montgomery;
  logic [Bits-1:0]        narrow_in, words, twiddles, kept, coefficients, spectrum, sums, narrow_out;
  logic [Digits*Bits-1:0] digits, copies, key, products;

  // What the sequencer issued, 0 to Read + 2 cycles ago.
  (* mem2reg *) logic        fetches[Read+3], unloads[Read+3], multiplies[Read+3], column[Read+3], last[Read+3];
  (* mem2reg *) logic [15:0] beat[Read+3];

  core_intake #(.Bits(Bits), .LogWords(LogPes), .Serial(1)) u_intake (
    .clk_i,
    .rst_ni,
    .tvalid_i  (s_axis_tvalid_i),
    .tready_o  (s_axis_tready_o),
    .tdata_i   (narrow_in),
    .tuser_i   (s_axis_tuser_i),
    .valid_o   (in_valid),
    .take_i    (advance),
    .data_o    (words),
    .slot_o    (slot),
    .op_o      (op),
    .log_n_o   (log_n),
    .beat_o    (in_beat),
    .last_o    (in_last),
    .finished_i(advance && out_valid && out_last)
  );

  assign modulus            = ring_modulus_i[Width-1:0];
  assign montgomery         = ring_montgomery_i[Width-1:0];
  assign step               = op == core_pkg::Step;
  assign loads              = in_valid && op == core_pkg::Load;
  assign needs_key          = step && multiplies[fhew_pkg::KeyCycles];
  assign advance            = room && (!needs_key || s_operand_tvalid_i);
  assign s_operand_tready_o = room && needs_key;
  assign summed             = step && multiplies[Read+2] && last[Read+2];
  assign unused = ^{s_axis_tdata_i, s_operand_tdata_i, twiddle_data_i, ring_modulus_i, ring_montgomery_i, slot};

  // The tables are filled in the order of {inverse, top, step}.
  twiddle_filler u_filler (
    .clk_i,
    .rst_ni,
    .ring_valid_i,
    .ring_ready_o,
    .twiddle_valid_i,
    .filling_o(twiddle_ready_o),
    .index_o  (fill_index),
    .last_i   (fill_index == 16'(2 ** (FillWidth + 1) - 1)),
    .write_o  (fill)
  );

  assign {fill_inverse, fill_top} = fill_index[FillWidth-:5];

  fhew_sequencer #(.LogPes(LogPes)) u_sequencer (
    .clk_i,
    .rst_ni,
    .enable_i      (advance),
    .op_i          (op),
    .log_n_i       (log_n),
    .start_i       (in_valid),
    .inverse_done_i(inverse_done),
    .forward_done_i(forward_done),
    .summed_i      (summed),
    .fetch_o       (fetches[0]),
    .coefficients_o(unloads[0]),
    .products_o    (multiplies[0]),
    .beat_o        (beat[0]),
    .column_o      (column[0]),
    .last_o        (last[0]),
    .second_o      (second)
  );

  // An operation's last result is its last use of this line, so the next one finds it empty.
  for (genvar c = 0; c < Read + 2; c++) begin : g_control
    pipe_delay #(.Width(21), .Cleared(1)) u_delay (
      .clk_i,
      .rst_ni,
      .enable_i(advance),
      .data_i({fetches[c] && c == 0, unloads[c] && (c < Read || step), multiplies[c] && (c < Read || step), column[c],
               last[c], beat[c]}),
      .data_o({fetches[c+1], unloads[c+1], multiplies[c+1], column[c+1], last[c+1], beat[c+1]})
    );
  end

  // The accumulator's two polynomials, and then the sums of a step's first half.
  block_ram #(.Width(Bits), .AddrWidth(BeatWidth + 2)) u_accumulator (
    .clk_i,
    .write_i     (advance && (loads || multiplies[Read+2])),
    .write_addr_i(step ? {!second, column[Read+2], BeatWidth'(beat[Read+2])} : {1'b0, slot[0], BeatWidth'(in_beat)}),
    .write_data_i(step ? sums : words),
    .read_i      (advance && (fetches[0] || multiplies[Read])),
    .read_addr_i (fetches[0] ? {1'b0, step ? second : slot[0], BeatWidth'(beat[0])} :
                               {1'b1, column[Read], BeatWidth'(beat[Read])}),
    .read_data_o (kept)
  );

  fhew_transform #(.LogPes(LogPes), .Width(Width), .MaxLogN(MaxLogN), .Inverse(1)) u_intt (
    .clk_i,
    .rst_ni,
    .enable_i    (advance),
    .log_n_i     (log_n),
    .modulus_i   (modulus),
    .montgomery_i(montgomery),
    .fill_i      (fill && fill_inverse),
    .fill_addr_i (fill_index[FillWidth-1:0]),
    .fill_data_i (twiddles),
    .load_i      (step ? fetches[1] : in_valid && op == core_pkg::Inverse),
    .load_beat_i (step ? beat[1] : in_beat),
    .load_last_i (step ? last[1] : in_last),
    .load_data_i (step ? kept : words),
    .done_o      (inverse_done),
    .read_i      (unloads[0]),
    .read_beat_i (beat[0]),
    .keyed_i     (1'b0),
    .key_i       (Bits'(0)),
    .read_data_o (coefficients)
  );

  fhew_transform #(.LogPes(LogPes), .Width(Width), .MaxLogN(MaxLogN), .Polynomials(Digits)) u_ntts (
    .clk_i,
    .rst_ni,
    .enable_i    (advance),
    .log_n_i     (log_n),
    .modulus_i   (modulus),
    .montgomery_i(montgomery),
    .fill_i      (fill && !fill_inverse),
    .fill_addr_i (fill_index[FillWidth-1:0]),
    .fill_data_i (twiddles),
    .load_i      (step ? unloads[Read+1] : in_valid && op == core_pkg::Forward),
    .load_beat_i (step ? beat[Read+1] : in_beat),
    .load_last_i (step ? last[Read+1] : in_last),
    .load_data_i (step ? digits : copies),
    .done_o      (forward_done),
    .read_i      (multiplies[0]),
    .read_beat_i (beat[0]),
    .keyed_i     (step),
    .key_i       (key),
    .read_data_o (products)
  );

  for (genvar i = 0; i < Pes; i++) begin : g_lane
    localparam int At = Digits * Width * i;

    logic [15:0] root;

    assign root = fill_top == '0 ? '0 :
        skew_pkg::root(ring_log_n_i, fill_top, 16'(fill_index[FillWidth-5:0]), 16'(i), 4'(LogPes + 1), 1);

    assign twiddle_exponents_o[32*i+:32] = core_pkg::power(fill_inverse ? -root : root, fill_inverse && fill_top == '0);
    assign twiddles[Width*i+:Width]      = twiddle_data_i[64*i+:Width];
    assign narrow_in[Width*i+:Width]     = s_axis_tdata_i[64*i+:Width];
    assign copies[At+:Digits*Width]      = {Digits{words[Width*i+:Width]}};
    assign spectrum[Width*i+:Width]      = products[At+:Width];
    assign m_axis_tdata_o[64*i+:64]      = 64'(narrow_out[Width*i+:Width]);

    for (genvar d = 0; d < Digits; d++) begin : g_digit
      assign key[At+Width*d+:Width] = s_operand_tdata_i[64*(Pes*d+i)+:Width];
    end

    fhew_digits #(.Width(Width), .DigitBits(DigitBits)) u_digits (
      .clk_i,
      .enable_i (advance && unloads[Read]),
      .modulus_i(modulus),
      .word_i   (coefficients[Width*i+:Width]),
      .digits_o (digits[At+:Digits*Width])
    );

    prime_sum #(.Width(Width)) u_sum (
      .clk_i,
      .enable_i  (advance),
      .modulus_i (modulus),
      .words_i   (products[At+:Digits*Width]),
      .later_i   (second ? kept[Width*i+:Width] : '0),
      .sum_o     (sums[Width*i+:Width])
    );
  end

  always_comb begin
    case (op)
      core_pkg::Forward: {out_valid, out_last} = {multiplies[Read], last[Read]};
      core_pkg::Inverse: {out_valid, out_last} = {unloads[Read], last[Read]};
      core_pkg::Store:   {out_valid, out_last} = {fetches[1], last[1]};
      default:           {out_valid, out_last} = {loads && in_last || summed && second, 1'b1};
    endcase
  end

  core_outlet #(.Bits(Bits)) u_outlet (
    .clk_i,
    .rst_ni,
    .room_o  (room),
    .push_i  (advance && out_valid),
    .data_i  (op == core_pkg::Forward ? spectrum : op == core_pkg::Inverse ? coefficients : kept),
    .last_i  (out_last),
    .tvalid_o(m_axis_tvalid_o),
    .tready_i(m_axis_tready_i),
    .tdata_o (narrow_out),
    .tlast_o (m_axis_tlast_o)
  );

endmodule
