// The twiddle factor memory that the NTTUs share. For each direction it has N/2 powers of omega, in one RAM for each
// PE, and the log2 N + 1 powers phi^(2^b). A butterfly's twiddle is omega to its number without the low bits.
module unit_twiddles #(
  parameter  int LogPes  = 4,
  parameter  int Width   = 64,
  parameter  int MaxLogN = 11,
  localparam int Pes     = 2 ** LogPes
) (
  input  logic                 clk_i,
  input  logic                 rst_ni,
  input  logic                 enable_i,

  input  logic                 ring_valid_i,
  output logic                 ring_ready_o,
  input  logic [3:0]           log_n_i,
  input  logic                 twiddle_valid_i,
  output logic                 twiddle_ready_o,
  output logic [31:0]          twiddle_exponent_o,
  input  logic [Width-1:0]     twiddle_i,

  input  logic                 inverse_i,
  input  logic [3:0]           stage_i,
  input  logic [15:0]          step_i,
  output logic [Width*Pes-1:0] omegas_o,  // Two enabled cycles later.
  input  logic [3:0]           twist_stage_i,
  output logic [Width-1:0]     twist_o,   // At once.

  input  logic [3:0]           bit_i,
  output logic [Width-1:0]     power_o,   // phi^(2^bit_i), at once.
  output logic [Width-1:0]     one_o
);

  localparam int StepWidth = MaxLogN - LogPes - 1;

  logic [Width-1:0]  twists_q[32];
  logic              fill, fills_twists, fill_inverse;
  logic [3:0]        log_steps;
  logic [15:0]       fill_index, fill_number, fill_pe, exponent, kept;
  logic [LogPes-1:0] kept_pes_q;

  // Even beats are for the forward transform, and odd ones for the inverse. The twists come first.
  twiddle_filler u_filler (
    .clk_i,
    .rst_ni,
    .ring_valid_i,
    .ring_ready_o,
    .twiddle_valid_i,
    .filling_o(twiddle_ready_o),
    .index_o  (fill_index),
    .last_i   (fill_index == 16'd32 + core_pkg::ones(log_n_i)),
    .write_o  (fill)
  );

  assign log_steps          = log_n_i - 4'(LogPes + 1);
  assign fill_inverse       = fill_index[0];
  assign fills_twists       = fill_index < 16'd32;
  assign fill_number        = (fill_index - 16'd32) >> 1;
  assign fill_pe            = fill_inverse ? fill_number >> log_steps : fill_number & 16'(Pes - 1);
  assign exponent           = fills_twists ? 16'd1 << fill_index[4:1] : fill_number << 1;
  assign twiddle_exponent_o = core_pkg::power(fill_inverse ? -exponent : exponent, 1'b0);

  assign kept    = ~core_pkg::ones(log_n_i - 4'd1 - stage_i);
  assign twist_o = twists_q[{inverse_i ? twist_stage_i : log_n_i - 4'd1 - twist_stage_i, inverse_i}];
  assign power_o = twists_q[{bit_i, 1'b0}];

  always_ff @(posedge clk_i) begin
    if (fill && fills_twists) twists_q[fill_index[4:0]] <= twiddle_i;
    if (fill && fill_index == 16'd32) one_o <= twiddle_i;
    if (enable_i) kept_pes_q <= LogPes'(inverse_i ? kept >> log_steps : kept);
  end

  for (genvar i = 0; i < Pes; i++) begin : g_pe
    logic [Width-1:0] own;

    block_ram #(.Width(Width), .AddrWidth(StepWidth + 1)) u_ram (
      .clk_i,
      .write_i     (fill && !fills_twists && fill_pe == 16'(i)),
      .write_addr_i({fill_inverse, StepWidth'(fill_inverse ? fill_number & core_pkg::ones(log_steps) :
          fill_number >> LogPes)}),
      .write_data_i(twiddle_i),
      .read_i      (enable_i),
      .read_addr_i ({inverse_i, StepWidth'(step_i & (inverse_i ? kept : kept >> LogPes))}),
      .read_data_o (own)
    );

    // The word of the PE whose number is this one's without the low bits.
    for (genvar b = 0; b <= LogPes; b++) begin : g_bit
      logic [Width-1:0] word;

      if (b == 0) begin : g_own
        assign word = own;
      end else begin : g_shared
        assign word = kept_pes_q[b-1] ? g_bit[b-1].word : g_pe[i>>b<<b].own;
      end
    end

    always_ff @(posedge clk_i) if (enable_i) omegas_o[Width*i+:Width] <= g_bit[LogPes].word;
  end

endmodule
