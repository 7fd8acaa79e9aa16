// A butterfly whose twiddle t is 2^Shift. It gives a + t b and a - t b, or as an inverse one, a + b and t (a - b).
// Its outputs have one bit more than its inputs, and follow them by stream_pkg::ButterflyLatency cycles.
(* keep_hierarchy *)
module stream_butterfly #(
  parameter int Bits    = 34,
  parameter int Shift   = 0,
  parameter bit Inverse = 0
) (
  input  logic                   clk_i,
  input  logic signed [Bits-1:0] a0_i,
  input  logic signed [Bits-1:0] a1_i,
  input  logic signed [Bits-1:0] b0_i,
  input  logic signed [Bits-1:0] b1_i,
  output logic signed [Bits:0]   a0_o,
  output logic signed [Bits:0]   a1_o,
  output logic signed [Bits:0]   b0_o,
  output logic signed [Bits:0]   b1_o
);
  typedef logic signed [Bits:0] wide_t;

  // The twiddle is 2^Rest f^Turns. A part times 2^Rest is low 2^Rest + high f.
  localparam int Rest = Shift % 32, Turns = Shift / 32;
  // Some of the sums below lack a minus sign, which the addition or subtraction beside them supplies. FlipsA is for
  // part 0 of a forward butterfly and part 1 of an inverse one, and FlipsB for the other two.
  localparam bit FlipsA = Turns >= 1 && Turns <= 3, FlipsB = Turns >= 2 && Turns <= 4;

  function automatic wide_t low(input wide_t part);
    return part & wide_t'((64'd1 << (32 - Rest)) - 64'd1);
  endfunction

  function automatic wide_t high(input wide_t part);
    return part >>> (32 - Rest);
  endfunction

  // upper 2^Rest + lower, whose last Rest bits need no adder.
  function automatic wide_t joined(input wide_t upper, input wide_t lower);
    return ((lower >>> Rest) + upper) << Rest | lower & wide_t'((64'd1 << Rest) - 64'd1);
  endfunction

  // The two parts of t (u + v f), but for their signs. An inverse butterfly has applied those to u and v.
  function automatic wide_t first(input wide_t u, input wide_t v);
    if (Shift == 0) return u;
    if (Turns % 3 == 0) return (low(u) << Rest) - high(v);
    if (Turns % 3 == 1) return joined(low(v), Inverse ? high(v) - high(u) : high(v) + high(u));
    return joined(low(u) + low(v), high(u));
  endfunction

  function automatic wide_t second(input wide_t u, input wide_t v);
    if (Shift == 0) return v;
    if (Turns % 3 == 0) return joined(low(v), high(u) + high(v));
    if (Turns % 3 == 1) return joined(Inverse ? low(u) - low(v) : low(u) + low(v), high(u));
    return high(v) - (low(u) << Rest);
  endfunction

  wide_t a0_q, a1_q, b0_q, b1_q;

  if (Inverse) begin : g_inverse
    always_ff @(posedge clk_i) begin
      a0_o <= a0_q;
      a1_o <= a1_q;
      b0_o <= first(b0_q, b1_q);
      b1_o <= second(b0_q, b1_q);
      a0_q <= wide_t'(a0_i) + wide_t'(b0_i);
      a1_q <= wide_t'(a1_i) + wide_t'(b1_i);
      b0_q <= FlipsB ? wide_t'(b0_i) - wide_t'(a0_i) : wide_t'(a0_i) - wide_t'(b0_i);
      b1_q <= FlipsA ? wide_t'(b1_i) - wide_t'(a1_i) : wide_t'(a1_i) - wide_t'(b1_i);
    end
  end else begin : g_forward
    always_ff @(posedge clk_i) begin
      a0_o <= FlipsA ? a0_q - b0_q : a0_q + b0_q;
      b0_o <= FlipsA ? a0_q + b0_q : a0_q - b0_q;
      a1_o <= FlipsB ? a1_q - b1_q : a1_q + b1_q;
      b1_o <= FlipsB ? a1_q + b1_q : a1_q - b1_q;
      a0_q <= wide_t'(a0_i);
      a1_q <= wide_t'(a1_i);
      b0_q <= first(wide_t'(b0_i), wide_t'(b1_i));
      b1_q <= second(wide_t'(b0_i), wide_t'(b1_i));
    end
  end
endmodule
