// UNIT: a step of blind rotation on the 32-bit torus with k = 1, for any NTT prime.
// It multiplies by X^a - 1 after the transform, so the accumulator is never rotated, and stays in bit-reversed order.
module unit_core #(
  parameter  int Pes       = 16,  // In each NTTU. The other units have twice as many lanes.
  parameter  int Unrolling = 2,   // The largest m.
  parameter  int Width     = 64,  // Bits of the largest modulus. Twiddles and keys are multiplied by 2^Width.
  parameter  int MaxLogN   = 11,
  localparam int Words     = 2 * Pes
) (
  input  logic                                clk_i,
  input  logic                                rst_ni,

  input  logic                                s_axis_tvalid_i,
  output logic                                s_axis_tready_o,
  input  logic [64*Words-1:0]                 s_axis_tdata_i,
  input  logic [core_pkg::UserWidth-1:0]      s_axis_tuser_i,

  input  logic                                s_operand_tvalid_i,
  output logic                                s_operand_tready_o,
  input  logic [64*Words*unit_pkg::Nttus-1:0] s_operand_tdata_i,

  output logic                                m_axis_tvalid_o,
  input  logic                                m_axis_tready_i,
  output logic [64*Words-1:0]                 m_axis_tdata_o,
  output logic                                m_axis_tlast_o,

  input  logic                                twiddle_valid_i,
  output logic                                twiddle_ready_o,
  output logic [31:0]                         twiddle_exponents_o,
  input  logic [63:0]                         twiddle_data_i,

  input  logic                                ring_valid_i,
  output logic                                ring_ready_o,
  input  logic [3:0]                          ring_log_n_i,
  input  logic [63:0]                         ring_modulus_i,
  input  logic [63:0]                         ring_montgomery_i
);

  localparam int LogPes = $clog2(Pes);
  localparam int BeatWidth = MaxLogN - LogPes - 1;
  localparam int Terms = 2 ** Unrolling - 1;
  localparam int Rows = unit_pkg::Nttus;
  localparam int Torus = unit_pkg::TorusBits;

  // The cycles after its issue at which a beat reaches each unit.
  localparam int Read = unit_pkg::ReadCycles;
  localparam int Decomposed = 4;
  localparam int Dotted = Read + prime_pkg::MontgomeryCycles + 2;
  localparam int Multiplied = Dotted + prime_pkg::MontgomeryCycles;
  localparam int Summed = Multiplied + 1;

  if (Pes < 2 || Pes > 128 || 2 ** LogPes != Pes) begin : g_bad_count
    $error("Pes must be a power of two from 2 to 128");
  end
  if (Unrolling < 1 || Unrolling > 2) begin : g_bad_unrolling
    $error("Unrolling must be 1 or 2");
  end
  if (Width < 32 || Width > 64) begin : g_bad_width
    $error("Width must be from 32 to 64");
  end
  if (BeatWidth < 1 || MaxLogN > 15) begin : g_bad_size
    $error("MaxLogN must be from log2 Pes + 2 to 15");
  end

  logic                        room, advance, in_valid, in_last, step, loads, inverse, first_levels, unrolled;
  logic                        transformed, summed, needs_key, out_valid, out_last, unused;
  logic [3:0]                  op, log_n, stage, twist_stage;
  logic [4:0]                  slot, base_log, kept;
  logic [15:0]                 in_beat, ntt_step;
  logic [Width-1:0]            modulus, montgomery, twist, power, one;
  logic [Width*Pes-1:0]        omegas;
  logic [64*Words-1:0]         words, results;
  logic [Width*Rows*Words-1:0] ntt_in, ntt_out;
  logic [Width*Words-1:0]      sums;

  // What the sequencer issued, 0 to Summed cycles ago.
  (* mem2reg *) logic        fetches[Summed+1], multiplies[Summed+1], drains[Summed+1];
  (* mem2reg *) logic        column[Summed+1], last_term[Summed+1], last[Summed+1];
  (* mem2reg *) logic [1:0]  term[Summed+1];
  (* mem2reg *) logic [15:0] beat[Summed+1];

  core_intake #(.Bits(64 * Words), .LogWords(LogPes + 1), .Serial(1)) u_intake (
    .clk_i,
    .rst_ni,
    .tvalid_i  (s_axis_tvalid_i),
    .tready_o  (s_axis_tready_o),
    .tdata_i   (s_axis_tdata_i),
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
  assign base_log           = words[core_pkg::StepBaseLog+:5];
  assign kept               = base_log * words[core_pkg::StepLevels+:5];
  assign unrolled           = Unrolling == 2 && step && words[core_pkg::StepUnrolled];
  assign needs_key          = multiplies[Read];
  assign advance            = room && (!needs_key || s_operand_tvalid_i);
  assign s_operand_tready_o = room && needs_key;
  assign summed             = multiplies[Summed] && last[Summed];
  assign unused = ^{words, s_operand_tdata_i, twiddle_data_i, ring_modulus_i, ring_montgomery_i, slot};

  unit_sequencer #(.LogWords(LogPes + 1)) u_sequencer (
    .clk_i,
    .rst_ni,
    .enable_i      (advance),
    .op_i          (op),
    .log_n_i       (log_n),
    .levels_i      (words[core_pkg::StepLevels+:8]),
    .unrolled_i    (unrolled),
    .start_i       (in_valid),
    .transformed_i (transformed),
    .seeded_i      (g_mntt[0].seeded),
    .summed_i      (summed),
    .inverse_o     (inverse),
    .first_levels_o(first_levels),
    .fetch_o       (fetches[0]),
    .multiply_o    (multiplies[0]),
    .drain_o       (drains[0]),
    .beat_o        (beat[0]),
    .column_o      (column[0]),
    .term_o        (term[0]),
    .last_term_o   (last_term[0]),
    .last_o        (last[0])
  );

  // A beat leaves the line after its last use, so the next operation finds the line empty.
  for (genvar c = 0; c < Summed; c++) begin : g_control
    pipe_delay #(.Width(24), .Cleared(1)) u_delay (
      .clk_i,
      .rst_ni,
      .enable_i(advance),
      .data_i({fetches[c] && (c == 0 || step && c < Decomposed), multiplies[c],
               drains[c] && c < Read && op != core_pkg::Monomial, column[c], last_term[c], last[c], term[c], beat[c]}),
      .data_o({fetches[c+1], multiplies[c+1], drains[c+1], column[c+1], last_term[c+1], last[c+1], term[c+1],
          beat[c+1]})
    );
  end

  unit_twiddles #(.LogPes(LogPes), .Width(Width), .MaxLogN(MaxLogN)) u_twiddles (
    .clk_i,
    .rst_ni,
    .enable_i          (advance),
    .ring_valid_i,
    .ring_ready_o,
    .log_n_i           (ring_log_n_i),
    .twiddle_valid_i,
    .twiddle_ready_o,
    .twiddle_exponent_o(twiddle_exponents_o),
    .twiddle_i         (twiddle_data_i[Width-1:0]),
    .inverse_i         (inverse),
    .stage_i           (stage),
    .step_i            (ntt_step),
    .omegas_o          (omegas),
    .twist_stage_i     (twist_stage),
    .twist_o           (twist),
    .bit_i             (g_mntt[0].seed_bit),
    .power_o           (power),
    .one_o             (one)
  );

  unit_ntt #(.LogPes(LogPes), .Width(Width), .MaxLogN(MaxLogN), .Polynomials(Rows)) u_ntt (
    .clk_i,
    .rst_ni,
    .enable_i     (advance),
    .inverse_i    (inverse),
    .log_n_i      (log_n),
    .modulus_i    (modulus),
    .montgomery_i (montgomery),
    .stage_o      (stage),
    .step_o       (ntt_step),
    .omegas_i     (omegas),
    .twist_stage_o(twist_stage),
    .twist_i      (twist),
    .load_i       (step ? fetches[Decomposed] && !inverse || fetches[1] && inverse :
                          in_valid && (op == core_pkg::Forward || op == core_pkg::Inverse)),
    .load_beat_i  (!step ? in_beat : inverse ? beat[1] : beat[Decomposed]),
    .load_last_i  (!step ? in_last : inverse ? last[1] : last[Decomposed]),
    .load_data_i  (ntt_in),
    .done_o       (transformed),
    .read_i       (multiplies[0] || drains[0]),
    .read_beat_i  (beat[0]),
    .read_data_o  (ntt_out)
  );

  // With unrolling, the terms are for a + a', a and a'. The seeds are ready before any transform ends.
  for (genvar t = 0; t < Terms; t++) begin : g_mntt
    logic                   seeded, unused_by_others;
    logic [3:0]             seed_bit;
    logic [Width*Words-1:0] spectrum, chosen;

    unit_mntt #(.Pes(Words), .Width(Width)) u_mntt (
      .clk_i,
      .rst_ni,
      .enable_i    (advance && (t == 0 || unrolled)),
      .log_n_i     (log_n),
      .modulus_i   (modulus),
      .montgomery_i(montgomery),
      .one_i       (one),
      .bit_o       (seed_bit),
      .power_i     (power),
      .start_i     (step ? fetches[0] && last[0] && !inverse : in_valid && op == core_pkg::Monomial),
      .a_i         ((t == 2 ? '0 : words[15:0]) + (t != 1 && unrolled ? words[31:16] : '0)),
      .seeded_o    (seeded),
      .next_i      (step ? multiplies[Dotted] && column[Dotted] && last_term[Dotted] : drains[0]),
      .words_o     (spectrum)
    );

    if (t == 0) begin : g_first
      assign chosen = spectrum;
    end else begin : g_next
      assign chosen = term[Dotted] == 2'(t) ? spectrum : g_mntt[t-1].chosen;
    end

    assign unused_by_others = ^{seeded, seed_bit};
  end

  for (genvar c = 0; c < 2; c++) begin : g_column
    logic [Torus*Words-1:0] accumulator_d, accumulator, rest_d, rest;
    logic [Width*Words-1:0] earlier;

    block_ram #(.Width(Torus * Words), .AddrWidth(BeatWidth)) u_accumulator (
      .clk_i,
      .write_i     (advance && (step ? drains[Read] : loads && slot[0] == 1'(c))),
      .write_addr_i(BeatWidth'(step ? beat[Read] : in_beat)),
      .write_data_i(accumulator_d),
      .read_i      (advance && (fetches[0] || drains[Read-1])),
      .read_addr_i (BeatWidth'(fetches[0] ? beat[0] : beat[Read-1])),
      .read_data_o (accumulator)
    );

    // What is left of the accumulator for the next two levels.
    block_ram #(.Width(Torus * Words), .AddrWidth(BeatWidth)) u_rest (
      .clk_i,
      .write_i     (advance && fetches[Decomposed]),
      .write_addr_i(BeatWidth'(beat[Decomposed])),
      .write_data_i(rest_d),
      .read_i      (advance && fetches[0]),
      .read_addr_i (BeatWidth'(beat[0])),
      .read_data_o (rest)
    );

    block_ram #(.Width(Width * Words), .AddrWidth(BeatWidth)) u_sums (
      .clk_i,
      .write_i     (advance && multiplies[Summed] && last_term[Summed] && column[Summed] == 1'(c)),
      .write_addr_i(BeatWidth'(beat[Summed])),
      .write_data_i(sums),
      .read_i      (advance && (fetches[0] || multiplies[Multiplied-1])),
      .read_addr_i (BeatWidth'(fetches[0] ? beat[0] : beat[Multiplied-1])),
      .read_data_o (earlier)
    );

    for (genvar i = 0; i < Words; i++) begin : g_word
      localparam int At = Width * (Rows * i + c);

      logic [Width-1:0] low, high, result;

      unit_decomposer #(.Width(Width)) u_decomposer (
        .clk_i,
        .enable_i  (advance && (fetches[1] || fetches[2] || fetches[3])),
        .modulus_i (modulus),
        .base_log_i(base_log),
        .kept_i    (kept),
        .first_i   (first_levels),
        .word_i    (accumulator[Torus*i+:Torus]),
        .rest_i    (rest[Torus*i+:Torus]),
        .low_o     (low),
        .high_o    (high),
        .rest_o    (rest_d[Torus*i+:Torus])
      );

      assign ntt_in[At+:Width]         = !step ? words[64*i+:Width] : inverse ? earlier[Width*i+:Width] : low;
      assign ntt_in[At+2*Width+:Width] = high;
      assign result                    = ntt_out[At+:Width];

      assign accumulator_d[Torus*i+:Torus] = !step ? words[64*i+Torus+:Torus] :
          accumulator[Torus*i+:Torus] + Torus'(result) - (result > modulus >> 1 ? Torus'(modulus) : '0);
    end
  end

  for (genvar i = 0; i < Words; i++) begin : g_lane
    logic [Width*Rows-1:0] key;
    logic [Width-1:0]      earlier;

    for (genvar r = 0; r < Rows; r++) begin : g_row
      assign key[Width*r+:Width] = s_operand_tdata_i[64*(Words*r+i)+:Width];
    end

    assign earlier = column[Multiplied] ? g_column[1].earlier[Width*i+:Width] : g_column[0].earlier[Width*i+:Width];

    unit_mac #(.Width(Width)) u_mac (
      .clk_i,
      .enable_i    (advance && (multiplies[Read] || multiplies[Dotted-2] || multiplies[Dotted] ||
          multiplies[Multiplied])),
      .modulus_i   (modulus),
      .montgomery_i(montgomery),
      .digits_i    (ntt_out[Width*Rows*i+:Width*Rows]),
      .key_i       (key),
      .monomial_i  (g_mntt[Terms-1].chosen[Width*i+:Width]),
      .start_i     (term[Multiplied] != '0 ? sums[Width*i+:Width] : first_levels ? '0 : earlier),
      .sum_o       (sums[Width*i+:Width])
    );

    assign results[64*i+:64] =
        op == core_pkg::Monomial ? 64'(g_mntt[0].spectrum[Width*i+:Width]) :
        op != core_pkg::Store ? 64'(ntt_out[Width*Rows*i+:Width]) :
        {slot[0] ? g_column[1].accumulator[Torus*i+:Torus] : g_column[0].accumulator[Torus*i+:Torus], Torus'(0)};
  end

  always_comb begin
    case (op)
      core_pkg::Monomial: {out_valid, out_last} = {drains[0], last[0]};
      core_pkg::Load:     {out_valid, out_last} = {loads && in_last, 1'b1};
      core_pkg::Step:     {out_valid, out_last} = {drains[Read] && last[Read], 1'b1};
      core_pkg::Store:    {out_valid, out_last} = {fetches[1], last[1]};
      default:            {out_valid, out_last} = {drains[Read], last[Read]};
    endcase
  end

  core_outlet #(.Bits(64 * Words)) u_outlet (
    .clk_i,
    .rst_ni,
    .room_o  (room),
    .push_i  (advance && out_valid),
    .data_i  (results),
    .last_i  (out_last),
    .tvalid_o(m_axis_tvalid_o),
    .tready_i(m_axis_tready_i),
    .tdata_o (m_axis_tdata_o),
    .tlast_o (m_axis_tlast_o)
  );

endmodule
