// Transforms in place, Degree stages in each pass, on Lanes / 2^Degree fused cores.
module poseidon_ntt #(
  parameter  int Degree       = 3,
  parameter  bit LowBandwidth = 0,
  parameter  int LogLanes     = 7,
  parameter  int Width        = 64,
  parameter  int MaxLogN      = 15,
  localparam int Lanes        = 2 ** LogLanes,
  localparam int Units        = Lanes >> Degree,
  localparam int Twiddles     = poseidon_pkg::twiddles(Degree, LowBandwidth)
) (
  input  logic                         clk_i,
  input  logic                         rst_ni,
  input  logic                         enable_i,
  input  logic                         inverse_i,
  input  logic [3:0]                   log_n_i,

  input  logic                         ring_valid_i,
  input  logic [4:0]                   ring_slot_i,
  input  logic [63:0]                  ring_modulus_i,
  input  logic [6:0]                   ring_bits_i,
  input  logic [127:0]                 ring_reciprocal_i,

  output logic                         needs_twiddles_o,
  output logic [4:0]                   twiddle_slot_o,
  output logic [32*Twiddles*Units-1:0] exponents_o,
  input  logic [64*Twiddles*Units-1:0] twiddles_i,

  output logic                         ready_o,
  input  logic                         valid_i,
  input  logic [4:0]                   slot_i,
  input  logic [15:0]                  beat_i,
  input  logic                         last_i,
  input  logic [Width*Lanes-1:0]       lanes_i,

  output logic                         valid_o,
  output logic                         last_o,
  output logic [Width*Lanes-1:0]       lanes_o
);

  localparam int Buffers = 3;
  localparam int Radix = 2 ** Degree;
  localparam int RowWidth = MaxLogN - LogLanes;
  localparam int Extra = Width + Degree + 1;
  localparam int Constants = prime_pkg::constants_width(Width, Extra);

  // The cycles after its issue at which a step does each thing. Its words and its factors meet at the multipliers.
  localparam int Making = LowBandwidth ? (Degree - 1) * prime_pkg::BarrettCycles : 0;
  localparam int Reads = Making > Degree + 2 ? Making - Degree - 2 : 0;
  localparam int Asks = Reads + Degree + 2 - Making;
  localparam int Enters = Reads + 3;
  localparam int Leaves = Enters + 2 * Degree + 6;
  localparam int Writes = Leaves + 1;

  (* mem2reg *) logic        valid[Writes+1], last[Writes+1];
  (* mem2reg *) logic [1:0]  buffer[Writes+1], skipped[Writes+1];
  (* mem2reg *) logic [3:0]  top[Writes+1];
  (* mem2reg *) logic [4:0]  slot[Writes+1];
  (* mem2reg *) logic [15:0] step[Writes+1];

  logic [1:0]                load_buffer, unload_buffer;
  logic                      load, unload, unload_last;
  logic [15:0]               unload_row_q;
  logic [LogLanes-1:0]       first_bank;
  logic [RowWidth*Lanes-1:0] read_rows, write_rows;
  logic [Width*Lanes-1:0]    read_banks, operands, results, write_banks;

  poseidon_schedule #(.Degree(Degree), .LogLanes(LogLanes), .Buffers(Buffers)) u_schedule (
    .clk_i,
    .rst_ni,
    .enable_i,
    .inverse_i,
    .log_n_i,
    .load_buffer_o   (load_buffer),
    .can_load_o      (ready_o),
    .loaded_i        (load && last_i),
    .load_slot_i     (slot_i),
    .valid_o         (valid[0]),
    .buffer_o        (buffer[0]),
    .slot_o          (slot[0]),
    .top_o           (top[0]),
    .skipped_o       (skipped[0]),
    .step_o          (step[0]),
    .last_o          (last[0]),
    .written_i       (valid[Writes] && last[Writes]),
    .written_buffer_i(buffer[Writes]),
    .unload_buffer_o (unload_buffer),
    .can_unload_o    (unload),
    .unloaded_i      (unload && unload_last)
  );

  for (genvar c = 0; c < Writes; c++) begin : g_control
    pipe_delay #(.Width(31), .Cleared(1)) u_delay (
      .clk_i,
      .rst_ni,
      .enable_i,
      .data_i({valid[c], last[c], buffer[c], skipped[c], top[c], slot[c], step[c]}),
      .data_o({valid[c+1], last[c+1], buffer[c+1], skipped[c+1], top[c+1], slot[c+1], step[c+1]})
    );
  end

  assign load             = valid_i && ready_o;
  assign unload_last      = unload_row_q == core_pkg::ones(log_n_i - 4'(LogLanes));
  assign needs_twiddles_o = valid[Asks];
  assign twiddle_slot_o   = slot[Asks];

  always_ff @(posedge clk_i) begin
    if (enable_i) begin
      {valid_o, last_o} <= {unload, unload_last};
      unload_row_q      <= unload && !unload_last ? unload_row_q + 1'b1 : '0;
    end
    if (!rst_ni) {valid_o, unload_row_q} <= '0;
  end

  poseidon_buffers #(.LogLanes(LogLanes), .Width(Width), .RowWidth(RowWidth), .Buffers(Buffers)) u_buffers (
    .clk_i,
    .enable_i,
    .load_i         (load),
    .load_buffer_i  (load_buffer),
    .load_row_i     (beat_i),
    .load_lanes_i   (lanes_i),
    .read_i         (valid[Reads]),
    .read_buffer_i  (buffer[Reads]),
    .read_rows_i    (read_rows),
    .read_banks_o   (read_banks),
    .write_i        (valid[Writes]),
    .write_buffer_i (buffer[Writes]),
    .write_rows_i   (write_rows),
    .write_banks_i  (write_banks),
    .unload_i       (unload),
    .unload_buffer_i(unload_buffer),
    .unload_row_i   (unload_row_q),
    .unload_lanes_o (lanes_o)
  );

  skew_rows #(.LogLanes(LogLanes), .RowWidth(RowWidth)) u_rows (
    .top_i       (top[Reads]),
    .step_i      (step[Reads]),
    .first_bank_o(first_bank),
    .rows_o      (read_rows)
  );

  skew_gather #(.LogLanes(LogLanes), .Width(Width)) u_gather (
    .clk_i,
    .enable_i,
    .top_i       (top[Reads]),
    .first_bank_i(first_bank),
    .banks_i     (read_banks),
    .lanes_o     (operands)
  );

  // For the words, and for the twiddles.
  for (genvar t = 0; t < 2; t++) begin : g_ring
    logic [Constants-1:0] constants;

    ring_table #(.Width(Width), .Extra(Extra)) u_rings (
      .clk_i,
      .ring_valid_i,
      .ring_slot_i,
      .ring_modulus_i,
      .ring_bits_i,
      .ring_reciprocal_i,
      .slot_i     (slot[t == 0 ? Enters : Asks+1]),
      .constants_o(constants)
    );
  end

  for (genvar u = 0; u < Units; u++) begin : g_unit
    logic [Width*Radix-1:0] words_in, words_out;

    for (genvar j = 0; j < Radix; j++) begin : g_word
      assign words_in[Width*j+:Width]          = operands[Width*(Units*j+u)+:Width];
      assign results[Width*(Units*j+u)+:Width] = words_out[Width*j+:Width];
    end

    poseidon_unit #(.Degree(Degree), .LowBandwidth(LowBandwidth), .Width(Width)) u_unit (
      .clk_i,
      .enable_i,
      .inverse_i,
      .log_n_i,
      .root_i             (skew_pkg::root(log_n_i, top[Asks], step[Asks], 16'(u), 4'(LogLanes), Degree)),
      .exponents_o        (exponents_o[32*Twiddles*u+:32*Twiddles]),
      .twiddles_i         (twiddles_i[64*Twiddles*u+:64*Twiddles]),
      .twiddle_constants_i(g_ring[1].constants),
      .skipped_i          (skipped[Enters]),
      .constants_i        (g_ring[0].constants),
      .words_i            (words_in),
      .words_o            (words_out)
    );
  end

  skew_scatter #(.LogLanes(LogLanes), .Width(Width), .RowWidth(RowWidth)) u_scatter (
    .clk_i,
    .enable_i,
    .top_i  (top[Leaves]),
    .step_i (step[Leaves]),
    .lanes_i(results),
    .banks_o(write_banks),
    .rows_o (write_rows)
  );

endmodule
