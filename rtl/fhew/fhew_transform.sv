// The Gentleman-Sande INTT, or several Cooley-Tukey NTTs in step. It works in place, in two banks for each PE.
//
// Spectra enter and leave in natural order. Their bit reversal is an access to the top window of skew_pkg's layout
// with the lanes reversed, so no two words of a beat meet in a bank.
// Words leave through the PEs' multipliers, which apply the key, or else 1/N or 1.
module fhew_transform #(
  parameter  int LogPes      = 5,
  parameter  int Width       = 27,
  parameter  int MaxLogN     = 10,
  parameter  int Polynomials = 1,
  parameter  bit Inverse     = 0,
  localparam int Pes         = 2 ** LogPes,
  localparam int RowWidth    = MaxLogN - LogPes - 1,
  localparam int Word        = Width * Polynomials  // One word of each polynomial.
) (
  input  logic                 clk_i,
  input  logic                 rst_ni,
  input  logic                 enable_i,
  input  logic [3:0]           log_n_i,
  input  logic [Width-1:0]     modulus_i,
  input  logic [Width-1:0]     montgomery_i,

  input  logic                 fill_i,
  input  logic [RowWidth+3:0]  fill_addr_i,  // {top, step}. A top of 0 has the plain factor for reads.
  input  logic [Width*Pes-1:0] fill_data_i,

  input  logic                 load_i,
  input  logic [15:0]          load_beat_i,
  input  logic                 load_last_i,  // Starts the transform.
  input  logic [Word*Pes-1:0]  load_data_i,
  output logic                 done_o,

  input  logic                 read_i,
  input  logic [15:0]          read_beat_i,
  input  logic                 keyed_i,
  input  logic [Word*Pes-1:0]  key_i,       // fhew_pkg::KeyCycles after the read.
  output logic [Word*Pes-1:0]  read_data_o  // fhew_pkg::ReadCycles after it.
);

  localparam int LogLanes = LogPes + 1;
  localparam int Lanes = 2 * Pes;
  localparam logic [3:0] Lowest = 4'(LogLanes);  // The top of the lowest window.
  localparam int Tagged = Word + 1;  // With a bit that says whether to write it.

  logic                      running_q, stepping_q, step_last, result_valid, result_last, written_q, upper;
  logic [3:0]                stage_q, read_top, result_top;
  logic [15:0]               step_q, read_step, result_step;
  logic [RowWidth+3:0]       twiddle_addr;
  logic [LogLanes-1:0]       first_bank;
  logic [RowWidth*Lanes-1:0] read_rows, write_rows;
  logic [Word*Lanes-1:0]     banks, operands, results;
  logic [Tagged*Lanes-1:0]   write_lanes, write_banks;
  logic [Width*Pes-1:0]      twiddles;

  // A beat is half of an access.
  function automatic logic [15:0] step_of(input logic [15:0] beat, input logic reversed, input logic [3:0] log_n);
    step_of = reversed ? core_pkg::reverse(beat >> 1, log_n - 4'(LogLanes)) : beat >> 1;
  endfunction

  assign step_last = step_q == core_pkg::ones(log_n_i - 4'(LogLanes));
  assign done_o    = written_q && running_q && stage_q == log_n_i;

  // A stage starts when all that came before it has been written.
  always_ff @(posedge clk_i) begin
    if (enable_i) begin
      written_q <= load_i && load_last_i || result_valid && result_last;
      step_q    <= stepping_q ? step_q + 1'b1 : '0;
      if (stepping_q && step_last) stepping_q <= 1'b0;
      if (load_i) stage_q <= '0;
      if (written_q) {running_q, stepping_q, stage_q} <= {!done_o, !done_o, stage_q + 4'd1};
    end
    if (!rst_ni) {running_q, stepping_q, written_q} <= '0;
  end

  assign read_top = running_q ? (Inverse ? stage_q : log_n_i - stage_q + 4'd1) : Inverse ? Lowest : log_n_i;
  assign read_step = running_q ? step_q : step_of(read_beat_i, !Inverse, log_n_i);

  skew_rows #(.LogLanes(LogLanes), .RowWidth(RowWidth)) u_rows (
    .top_i       (read_top),
    .step_i      (read_step),
    .first_bank_o(first_bank),
    .rows_o      (read_rows)
  );

  for (genvar b = 0; b < Lanes; b++) begin : g_bank
    block_ram #(.Width(Word), .AddrWidth(RowWidth)) u_ram (
      .clk_i,
      .write_i     (enable_i && write_banks[Tagged*b+Word]),
      .write_addr_i(write_rows[RowWidth*b+:RowWidth]),
      .write_data_i(write_banks[Tagged*b+:Word]),
      .read_i      (enable_i && (stepping_q || read_i)),
      .read_addr_i (read_rows[RowWidth*b+:RowWidth]),
      .read_data_o (banks[Word*b+:Word])
    );
  end

  skew_gather #(.LogLanes(LogLanes), .Width(Word)) u_gather (
    .clk_i,
    .enable_i,
    .top_i       (read_top),
    .first_bank_i(first_bank),
    .banks_i     (banks),
    .lanes_o     (operands)
  );

  pipe_delay #(.Width(RowWidth + 4), .Cycles(fhew_pkg::KeyCycles - 1)) u_twiddle_addr (
    .clk_i,
    .rst_ni,
    .enable_i,
    .data_i(running_q ? {read_top, RowWidth'(step_q)} : '0),
    .data_o(twiddle_addr)
  );

  block_ram #(.Width(Width * Pes), .AddrWidth(RowWidth + 4)) u_twiddles (
    .clk_i,
    .write_i     (fill_i),
    .write_addr_i(fill_addr_i),
    .write_data_i(fill_data_i),
    .read_i      (enable_i),
    .read_addr_i (twiddle_addr),
    .read_data_o (twiddles)
  );

  pipe_delay #(.Width(1), .Cycles(fhew_pkg::KeyCycles)) u_half (
    .clk_i,
    .rst_ni,
    .enable_i,
    .data_i(read_beat_i[0]),
    .data_o(upper)
  );

  pipe_delay #(.Width(22), .Cycles(fhew_pkg::ReadCycles), .Cleared(1)) u_control (
    .clk_i,
    .rst_ni,
    .enable_i,
    .data_i({stepping_q, step_last, read_top, step_q}),
    .data_o({result_valid, result_last, result_top, result_step})
  );

  for (genvar i = 0; i < Pes; i++) begin : g_pe
    localparam int Reversed = 32'(core_pkg::reverse(16'(i), 4'(LogPes)));

    for (genvar p = 0; p < Polynomials; p++) begin : g_polynomial
      localparam int At = Width * p;

      logic [Width-1:0] word, a, b;

      assign word = upper ? operands[Word*(Inverse ? Pes+i : 2*Reversed+1)+At+:Width] :
                            operands[Word*(Inverse ? i : 2*Reversed)+At+:Width];

      // Beside a zero, a butterfly only multiplies.
      fhew_butterfly #(.Width(Width), .GentlemanSande(Inverse)) u_butterfly (
        .clk_i,
        .enable_i,
        .modulus_i,
        .montgomery_i,
        .a_i(running_q ? operands[Word*i+At+:Width] : Inverse ? word : '0),
        .b_i(running_q ? operands[Word*(Pes+i)+At+:Width] : Inverse ? '0 : word),
        .w_i(!running_q && keyed_i ? key_i[Word*i+At+:Width] : twiddles[Width*i+:Width]),
        .a_o(a),
        .b_o(b)
      );

      assign results[Word*i+At+:Width]       = a;
      assign results[Word*(Pes+i)+At+:Width] = b;
      assign read_data_o[Word*i+At+:Width]   = Inverse ? b : a;
    end

    for (genvar h = 0; h < 2; h++) begin : g_half
      localparam int Lane = Inverse ? 2 * Reversed + h : Pes * h + i;

      assign write_lanes[Tagged*Lane+:Tagged] = running_q ? {result_valid, results[Word*Lane+:Word]} :
          {load_i && load_beat_i[0] == 1'(h), load_data_i[Word*i+:Word]};
    end
  end

  skew_scatter #(.LogLanes(LogLanes), .Width(Tagged), .RowWidth(RowWidth)) u_scatter (
    .clk_i,
    .enable_i,
    .top_i  (running_q ? result_top : Inverse ? log_n_i : Lowest),
    .step_i (running_q ? result_step : step_of(load_beat_i, Inverse, log_n_i)),
    .lanes_i(write_lanes),
    .banks_o(write_banks),
    .rows_o (write_rows)
  );

endmodule
