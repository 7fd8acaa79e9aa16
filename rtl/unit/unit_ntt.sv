// NTTUs in step: the constant-geometry (I)NTT with fused twisting. In every stage, butterfly d reads words 2d and
// 2d + 1 of one buffer, and writes words d and d + N/2 of the other.
//
// That turns bit-reversed order into natural order. So that a round trip needs no reordering pass, the directions
// deal the butterflies out differently: forward, PE i takes d = step * Pes + i; inverse, d = i * steps + step.
// The same banks then give and take spectra in natural order, and coefficients in bit-reversed order.
//
// The banks form two halves. A row access has one address for both, and a split access one for each.
module unit_ntt #(
  parameter  int LogPes      = 4,
  parameter  int Width       = 64,
  parameter  int MaxLogN     = 11,
  parameter  int Polynomials = 4,
  localparam int Pes         = 2 ** LogPes,
  localparam int Word        = Width * Polynomials,  // One word of each polynomial.
  localparam int Half        = Word * Pes
) (
  input  logic                 clk_i,
  input  logic                 rst_ni,
  input  logic                 enable_i,
  input  logic                 inverse_i,  // Holds from the load to the last read.
  input  logic [3:0]           log_n_i,
  input  logic [Width-1:0]     modulus_i,
  input  logic [Width-1:0]     montgomery_i,

  output logic [3:0]           stage_o,
  output logic [15:0]          step_o,
  input  logic [Width*Pes-1:0] omegas_i,
  output logic [3:0]           twist_stage_o,
  input  logic [Width-1:0]     twist_i,

  input  logic                 load_i,
  input  logic [15:0]          load_beat_i,
  input  logic                 load_last_i,  // Starts the transform.
  input  logic [2*Half-1:0]    load_data_i,
  output logic                 done_o,

  input  logic                 read_i,
  input  logic [15:0]          read_beat_i,
  output logic [2*Half-1:0]    read_data_o  // unit_pkg::ReadCycles later.
);

  localparam int StepWidth = MaxLogN - LogPes - 1;
  localparam int Writes = unit_pkg::ReadCycles + 2 * prime_pkg::MontgomeryCycles + 1;

  logic              running_q, step_last, result_valid, result_last, result_buffer;
  logic              read_split, write_split, swapped_q, split_q;
  logic [3:0]        log_steps, gap_q, early_stage, late_stage_q;
  logic [15:0]       top_step, read_step, write_step, result_step;
  logic [2*Half-1:0] banks, results, written;

  function automatic logic [StepWidth-1:0] address(input logic split, input logic half, input logic [15:0] step,
                                                   input logic [15:0] top);
    address = StepWidth'(!split ? step : step >> 1 | (half != step[0] ? top : '0));
  endfunction

  function automatic logic swaps(input logic split, input logic [15:0] step, input logic [15:0] top);
    swaps = split ? step[0] : (step & top) != '0;
  endfunction

  assign log_steps = log_n_i - 4'(LogPes + 1);
  assign top_step  = 16'd1 << (log_steps - 4'd1);
  assign step_last = step_o == core_pkg::ones(log_steps);
  assign done_o    = result_valid && result_last;

  // A stage reads the last results of the one before at its middle, so short stages wait for them.
  always_ff @(posedge clk_i) begin
    if (enable_i) begin
      if (gap_q != '0) begin
        gap_q <= gap_q - 1'b1;
      end else if (running_q && step_last) begin
        {running_q, stage_o, step_o} <= {stage_o != log_n_i - 4'd1, stage_o + 4'd1, 16'b0};
        gap_q <= top_step > 16'(Writes) ? '0 : 4'(Writes + 1) - 4'(top_step);
      end else begin
        step_o <= step_o + 16'(running_q);
      end
      if (load_i && load_last_i) {running_q, stage_o, step_o, gap_q} <= {1'b1, 24'b0};
      late_stage_q <= early_stage;
    end
    if (!rst_ni) running_q <= 1'b0;
  end

  pipe_delay #(.Width(19), .Cycles(Writes), .Cleared(1)) u_control (
    .clk_i,
    .rst_ni,
    .enable_i,
    .data_i({running_q && gap_q == '0, step_last && stage_o == log_n_i - 4'd1, !stage_o[0], step_o}),
    .data_o({result_valid, result_last, result_buffer, result_step})
  );

  pipe_delay #(.Width(4), .Cycles(unit_pkg::ReadCycles + prime_pkg::MontgomeryCycles)) u_twist_stage (
    .clk_i,
    .rst_ni,
    .enable_i,
    .data_i(stage_o),
    .data_o(early_stage)
  );

  assign twist_stage_o = inverse_i ? late_stage_q : early_stage;
  assign read_split    = inverse_i && !running_q;
  assign read_step     = running_q ? step_o : inverse_i ? core_pkg::reverse(read_beat_i, log_steps) : read_beat_i;
  assign write_split   = inverse_i || !load_i;
  assign write_step    = !load_i ? result_step : inverse_i ? core_pkg::reverse(load_beat_i, log_steps) : load_beat_i;

  always_ff @(posedge clk_i) if (enable_i) {swapped_q, split_q} <= {swaps(read_split, read_step, top_step), read_split};

  for (genvar h = 0; h < 2; h++) begin : g_half
    block_ram #(.Width(Half), .AddrWidth(StepWidth + 1)) u_banks (
      .clk_i,
      .write_i     (enable_i && (load_i || result_valid)),
      .write_addr_i({!load_i && result_buffer, address(write_split, 1'(h), write_step, top_step)}),
      .write_data_i(swaps(write_split, write_step, top_step) ? written[Half*(1-h)+:Half] : written[Half*h+:Half]),
      .read_i      (enable_i && (running_q || read_i)),
      .read_addr_i ({running_q ? stage_o[0] : log_n_i[0], address(read_split, 1'(h), read_step, top_step)}),
      .read_data_o (banks[Half*h+:Half])
    );

    for (genvar i = 0; i < Pes; i++) begin : g_word
      localparam int At = Word * (Pes * h + i);
      localparam int Reversed = 32'(core_pkg::reverse(16'(i), 4'(LogPes)));

      logic [Word-1:0] straight, reversed, loaded, result;

      assign straight = swapped_q ? banks[Word*(Pes*(1-h)+i)+:Word] : banks[At+:Word];
      assign reversed = swapped_q ? banks[Word*(Pes*(1-h)+Reversed)+:Word] : banks[Word*(Pes*h+Reversed)+:Word];
      assign loaded   = inverse_i ? load_data_i[Word*(Pes*h+Reversed)+:Word] : load_data_i[At+:Word];
      assign result   = inverse_i ? results[Word*(2*i+h)+:Word] : results[At+:Word];

      always_ff @(posedge clk_i) if (enable_i) read_data_o[At+:Word] <= split_q ? reversed : straight;

      assign written[At+:Word] = load_i ? loaded : result;
    end
  end

  for (genvar i = 0; i < Pes; i++) begin : g_pe
    for (genvar p = 0; p < Polynomials; p++) begin : g_polynomial
      localparam int At = Width * p;

      unit_pe #(.Width(Width)) u_pe (
        .clk_i,
        .enable_i,
        .inverse_i,
        .modulus_i,
        .montgomery_i,
        .x0_i  (inverse_i ? read_data_o[Word*i+At+:Width] : read_data_o[Word*2*i+At+:Width]),
        .x1_i  (inverse_i ? read_data_o[Word*(Pes+i)+At+:Width] : read_data_o[Word*(2*i+1)+At+:Width]),
        .w_i   (omegas_i[Width*i+:Width]),
        .twist_i,
        .sum_o (results[Word*i+At+:Width]),
        .diff_o(results[Word*(Pes+i)+At+:Width])
      );
    end
  end

endmodule
