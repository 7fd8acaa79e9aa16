// CMuxes as one stream: rotation, decomposition, the transform, the key products, the inverse and the sum each take a beat
// of Width words in every cycle, and never stall. A step waits only before it starts, for its key and for its
// accumulator. Steps on the Batch accumulators hide one another's latency, and can share one key.
//
// docs/reference/core-interface.md specifies the ports, and docs/internals/stream.md explains the design.
(* keep_hierarchy *)
module stream_core
  import stream_pkg::*;
#(
  parameter int LogN      = 11,
  parameter int Width     = 128,
  parameter int Batch     = 8,
  parameter int Radix     = 64,  // The most points in a pass without multipliers. No pass has more than Width.
  parameter int MaxLevels = 8
) (
  input  logic                           clk_i,
  input  logic                           rst_ni,
  input  logic                           s_axis_tvalid_i,
  output logic                           s_axis_tready_o,
  input  logic [64*Width-1:0]            s_axis_tdata_i,
  input  logic [core_pkg::UserWidth-1:0] s_axis_tuser_i,
  input  logic                           s_operand_tvalid_i,
  output logic                           s_operand_tready_o,
  input  logic [128*Width-1:0]           s_operand_tdata_i,
  output logic                           m_axis_tvalid_o,
  input  logic                           m_axis_tready_i,
  output logic [64*Width-1:0]            m_axis_tdata_o,
  output logic                           m_axis_tlast_o
);
  localparam int LogWidth = $clog2(Width), LogBeats = LogN - LogWidth, LogRows = $clog2(2 * MaxLevels);
  localparam int LogRadix = $clog2(Radix < Width ? Radix : Width);
  localparam int LogBatch = Batch > 1 ? $clog2(Batch) : 1, RowBits = LogBatch + 1 + LogBeats;

  // Cycles from the sequencer's row to each stage's input.
  localparam int Transforming = transform_latency(LogN, LogRadix, LogWidth);
  localparam int ToDigits = RamLatency + 1 + rotator_latency(LogWidth);
  localparam int ToForward = ToDigits + DigitLatency;
  localparam int ToProducts = ToForward + Transforming;
  localparam int ToSum = ToProducts + MacLatency + Transforming + LiftLatency;

  level_t             level, digits_level;
  row_t               row, products_row;
  logic [RowBits-1:0] read_row, old_row, write_row;
  logic [LogN:0]      rotation;
  logic [Width-1:0]   negates;
  logic [63:0]        rotated[Width], words[Width], old_words[Width], new_words[Width];
  reduced_t           digits[Width], zeros[Width], sums0[Width], sums1[Width];
  part_t              spectrum0[Width], spectrum1[Width], product0[Width], product1[Width];
  logic               row_arrived, transforms, sums_valid, wide, loads, writes, captures;

  stream_sequencer #(
    .LogN    (LogN),
    .LogBeats(LogBeats),
    .LogBatch(LogBatch),
    .LogRows (LogRows),
    .ToWords (ToDigits + 1),
    .ToSum   (ToSum)
  ) u_sequencer (
    .clk_i,
    .rst_ni,
    .s_axis_tvalid_i,
    .s_axis_tready_o,
    .s_axis_tuser_i,
    .step_i       (s_axis_tdata_i[63:0]),
    .m_axis_tvalid_o,
    .m_axis_tready_i,
    .m_axis_tlast_o,
    .row_arrived_i(row_arrived),
    .read_row_o   (read_row),
    .rotation_o   (rotation),
    .level_o      (level),
    .row_o        (row),
    .captures_o   (captures),
    .old_row_o    (old_row),
    .wide_o       (wide),
    .loads_o      (loads),
    .writes_o     (writes),
    .write_row_o  (write_row)
  );

  stream_accumulators #(.LogN(LogN), .LogWidth(LogWidth), .RowBits(RowBits)) u_accumulators (
    .clk_i,
    .row_i        (read_row),
    .rotation_i   (rotation),
    .rotated_o    (rotated),
    .negates_o    (negates),
    .words_o      (words),
    .old_row_i    (old_row),
    .old_words_o  (old_words),
    .write_i      (writes),
    .write_row_i  (write_row),
    .write_words_i(new_words)
  );

  delay_line #(.Width($bits(level_t)), .Cycles(ToDigits)) u_level (.clk_i, .data_i(level), .data_o(digits_level));
  stream_delay #(.Cycles(ToForward)) u_transforms (.clk_i, .rst_ni, .data_i(row.valid), .data_o(transforms));
  stream_delay #(.Width($bits(row_t)), .Cycles(ToProducts - RamLatency)) u_row (
    .clk_i, .rst_ni, .data_i(row), .data_o(products_row)
  );

  stream_decomposer #(.Width(Width), .LevelCycles(2 << LogBeats)) u_decomposer (
    .clk_i,
    .rst_ni,
    .level_i  (digits_level),
    .rotated_i(rotated),
    .negates_i(negates),
    .words_i  (words),
    .digits_o (digits)
  );

  stream_transform #(.LogN(LogN), .LogWidth(LogWidth), .LogRadix(LogRadix), .Inverse(0)) u_forward (
    .clk_i, .rst_ni, .valid_i(transforms), .x0_i(digits), .x1_i(zeros), .x0_o(spectrum0), .x1_o(spectrum1)
  );

  stream_products #(.Width(Width), .LogBeats(LogBeats), .LogRows(LogRows)) u_products (
    .clk_i,
    .rst_ni,
    .key_valid_i  (s_operand_tvalid_i),
    .key_ready_o  (s_operand_tready_o),
    .key_i        (s_operand_tdata_i),
    .row_arrived_o(row_arrived),
    .row_i        (products_row),
    .x0_i         (spectrum0),
    .x1_i         (spectrum1),
    .valid_o      (sums_valid),
    .x0_o         (sums0),
    .x1_o         (sums1)
  );

  stream_transform #(.LogN(LogN), .LogWidth(LogWidth), .LogRadix(LogRadix), .Inverse(1)) u_inverse (
    .clk_i, .rst_ni, .valid_i(sums_valid), .x0_i(sums0), .x1_i(sums1), .x0_o(product0), .x1_o(product1)
  );

  // The ports have a polynomial in bit-reversed order, which puts the top bits of an index in its lane.
  for (genvar i = 0; i < Width; i++) begin : g_lane
    localparam int Word = reversed(i, LogWidth);

    assign zeros[i] = '0;

    stream_lift u_lift (
      .clk_i,
      .x0_i    (product0[i]),
      .x1_i    (product1[i]),
      .wide_i  (wide),
      .word_i  (old_words[i]),
      .loads_i (loads),
      .loaded_i(s_axis_tdata_i[64*Word+:64]),
      .word_o  (new_words[i])
    );

    always_ff @(posedge clk_i) if (captures) m_axis_tdata_o[64*Word+:64] <= words[i];
  end
endmodule
