// The core interface, which docs/reference/core-interface.md specifies.
package core_pkg;

  // TUSER is {slot, operation, log2 N}.
  localparam int UserWidth = 13;

  typedef enum logic [3:0] {
    Forward  = 4'd0,
    Inverse  = 4'd1,
    Multiply = 4'd2,
    Add      = 4'd3,
    Subtract = 4'd4,
    Round    = 4'd5,
    Monomial = 4'd6,
    Load     = 4'd7,
    Step     = 4'd8,
    Store    = 4'd9
  } operation_e;

  // Where the fields of a step's word start. Bits 15:0 are the rotation, and 31:16 the second of an unrolled step.
  localparam int StepBaseLog = 32;
  localparam int StepLevels = 40;
  localparam int StepGlweDimension = 48;
  localparam int StepWide = 52;
  localparam int StepUnrolled = 53;
  localparam int StepKeepsKey = 54;

  // Enabled cycles through torus_round_pipe and torus_digit_pipe.
  localparam int RoundCycles = 3;
  localparam int DigitCycles = 2;

  // The low `bits` bits of a value, in reverse order.
  function automatic logic [15:0] reverse(input logic [15:0] value, input logic [3:0] bits);
    logic [15:0] whole;
    for (int i = 0; i < 16; i++) whole[i] = value[15-i];
    reverse = whole >> (5'd16 - 5'(bits));
  endfunction

  // A number whose low `bits` bits are set.
  function automatic logic [15:0] ones(input logic [3:0] bits);
    ones = ~(16'hffff << bits);
  endfunction

  // One word of twiddle_exponents_o: psi^exponent, divided by N if `scaled`.
  function automatic logic [31:0] power(input logic [15:0] exponent, input logic scaled);
    power = {scaled, 15'b0, exponent};
  endfunction

endpackage
