// Constants that the parts of the streaming core share. docs/internals/stream.md explains the design.
//
// A residue modulo p travels as two signed parts, x0 + x1 f, where f = 2^32. Since f^2 = f - 1 and f^3 = -1, sums and
// shifts of such pairs need no comparison with p.
package stream_pkg;
  // A reduced part is within 2^32 + 2^17 of zero. After s stages of butterflies it is below 2^(33 + s).
  localparam int ReducedBits = 34;
  localparam int MaxLogRadix = 6;
  localparam int PartBits = ReducedBits + MaxLogRadix;
  localparam int ProductBits = PartBits + 3;

  typedef logic signed [ReducedBits-1:0] reduced_t;
  typedef logic signed [PartBits-1:0] part_t;
  typedef logic signed [ProductBits-1:0] product_t;

  // Where a level's digit is in a word.
  typedef struct packed {
    logic       last;
    logic [5:0] rounding;  // The number of the bit below the lowest digit.
    logic [5:0] below;     // The same for this level's digit.
    logic [4:0] base_log;
  } level_t;

  // What a beat is to the key products. A row is one polynomial of one level.
  typedef struct packed {
    logic valid;
    logic first_row;
    logic last_row;
    logic keeps_key;
  } row_t;

  // Cycles from a module's inputs to its outputs.
  localparam int ButterflyLatency = 2;
  localparam int MultiplierLatency = 6;
  localparam int TwistLatency = MultiplierLatency + 1;
  localparam int MacLatency = MultiplierLatency + 3;
  localparam int DigitLatency = 5;
  localparam int LiftLatency = 6;
  localparam int RamLatency = 2;

  function automatic int rotator_latency(input int log_lanes);
    return (log_lanes + 1) / 2;
  endfunction

  function automatic int transpose_latency(input int log_lanes, input int log_beats);
    return log_lanes == 0 ? 0 : 2 ** log_beats + 2 * rotator_latency(log_lanes) + RamLatency;
  endfunction

  // A transform is cut into passes, which take the bits of an index from the top down. This gives the bits that are
  // left before a pass. The first pass is negacyclic, so its roots of unity allow it one stage fewer.
  function automatic int bits_left(input int log_n, input int log_radix, input int pass);
    int left;
    left = log_n - pass * log_radix + (pass > 0 && log_radix == MaxLogRadix ? 1 : 0);
    return left > 0 ? left : 0;
  endfunction

  function automatic int passes(input int log_n, input int log_radix);
    return (log_n + log_radix - (log_radix == MaxLogRadix ? 0 : 1)) / log_radix;
  endfunction

  // During a pass, a word's lane is the bits of its index from this one up. The other bits number its beat.
  function automatic int lowest_lane_bit(input int log_n, input int log_radix, input int log_width, input int pass);
    int left;
    left = bits_left(log_n, log_radix, pass);
    return left > log_width ? left - log_width : 0;
  endfunction

  function automatic int transform_latency(input int log_n, input int log_radix, input int log_width);
    int cycles, above, below;
    cycles = ButterflyLatency * log_n;
    for (int pass = 1; pass < passes(log_n, log_radix); pass++) begin
      above = lowest_lane_bit(log_n, log_radix, log_width, pass - 1);
      below = lowest_lane_bit(log_n, log_radix, log_width, pass);
      cycles += TwistLatency + transpose_latency(above - below, above);
    end
    return cycles;
  endfunction

  // The low `bits` bits of a number, in reverse order.
  function automatic int reversed(input int number, input int bits);
    int result;
    result = 0;
    for (int i = 0; i < bits; i++) result = 2 * result + (number >> i) % 2;
    return result;
  endfunction

  // Two has the order 192 modulo p, and the protocol's 64th root of unity is this power of it.
  localparam int ShiftPeriod = 192;
  localparam int RootShift = 3;

  // goldilocks_pkg::twiddle(index), for an index below 32, is 2 to this power.
  function automatic int shift_of(input int index);
    return RootShift * reversed(index, 5) % ShiftPeriod;
  endfunction
endpackage
