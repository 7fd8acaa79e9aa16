// The row of multipliers between two passes. A pass leaves blocks of 2^RestBits words, each a polynomial modulo its own
// binomial. Word j of a block is multiplied by the j-th power of a root of that binomial, after which every block needs
// the same cyclic transform.
(* keep_hierarchy *)
module stream_twist
  import stream_pkg::*;
#(
  parameter  int LogN       = 11,
  parameter  int LogWidth   = 6,
  parameter  int LowestLane = 5,  // As stream_pkg::lowest_lane_bit gives it, for the words that arrive.
  parameter  int PassBits   = 5,  // Of the earlier pass, in a forward transform's order.
  parameter  int RestBits   = 6,
  parameter  bit Inverse    = 0,
  localparam int Width      = 2 ** LogWidth
) (
  input  logic     clk_i,
  input  logic     rst_ni,
  input  logic     valid_i,  // RamLatency cycles before its beat.
  input  part_t    x0_i[Width],
  input  part_t    x1_i[Width],
  output reduced_t x0_o[Width],
  output reduced_t x1_o[Width]
);
  // The factors repeat after so many beats.
  localparam int LogBeats = PassBits + RestBits > LogWidth ? PassBits + RestBits - LogWidth : 1;

  typedef logic [64*Width-1:0] table_t[2**LogBeats];

  function automatic table_t make_table();
    logic [63:0] powers[2**(LogN+1)];  // Of psi.
    powers[0] = 64'd1;
    powers[1] = goldilocks_pkg::twiddle(2 ** (LogN - 1));
    for (int i = 2; i < 2 ** (LogN + 1); i++) powers[i] = goldilocks_pkg::const_mul(powers[i-1], powers[1]);
    for (int i = 0; i < Width << LogBeats; i++) begin
      int beat, index, block, power;
      beat  = i / Width;
      index = (beat >> LowestLane << LogWidth | i % Width) << LowestLane | beat % 2 ** LowestLane;
      block = (index >> RestBits) % 2 ** PassBits + (PassBits + RestBits == LogN ? 2 ** PassBits : 0);
      power = reversed(block << (RestBits - 1), LogN) * (index % 2 ** RestBits);
      make_table[beat][64*(i%Width)+:64] = powers[(Inverse ? -power : power)&(2**(LogN+1)-1)];
    end
  endfunction

  // Synthesis needs a constant. Verilator would take minutes to make one, and fills the table at once when it starts.
`ifdef SYNTHESIS
  localparam table_t Table = make_table();
`else
  table_t Table = make_table();
`endif

  (* rom_style = "block" *) logic [64*Width-1:0] factors[2**LogBeats];

  initial for (int beat = 0; beat < 2 ** LogBeats; beat++) factors[beat] = Table[beat];

  logic [LogBeats-1:0] beat_q;
  logic [64*Width-1:0] read_q, factors_q;

  always_ff @(posedge clk_i) begin
    factors_q <= read_q;
    read_q    <= factors[beat_q];
    beat_q    <= rst_ni ? beat_q + LogBeats'(valid_i) : '0;
  end

  for (genvar i = 0; i < Width; i++) begin : g_lane
    product_t x0, x1;
    stream_multiplier u_multiplier (.clk_i, .x0_i(x0_i[i]), .x1_i(x1_i[i]), .word_i(factors_q[64*i+:64]), .x0_o(x0), .x1_o(x1));
    stream_reduce u_reduce (.clk_i, .x0_i(x0), .x1_i(x1), .x0_o(x0_o[i]), .x1_o(x1_o[i]));
  end
endmodule
