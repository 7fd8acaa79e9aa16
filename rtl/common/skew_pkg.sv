// The skewed layout of a polynomial in L banks. Word p is in row p / L, and its bank is the sum of p's base-L
// digits, modulo L. So L words whose indices differ in any log2 L neighbouring bits, a window, share no bank.
//
// An access names `top` and `step`. Its window ends below bit `top`, or is the lowest if it would not fit there.
// `step` gives the bits outside the window. A lane's number is the window's bits, rotated until bit top - 1 leads.
package skew_pkg;

  function automatic logic [3:0] window_offset(input logic [3:0] top, input logic [3:0] log_lanes);
    window_offset = top > log_lanes ? top - log_lanes : 4'd0;
  endfunction

  // The index of an access's first word.
  function automatic logic [15:0] origin(input logic [3:0] top, input logic [15:0] step, input logic [3:0] log_lanes);
    logic [15:0] below;
    below  = step & core_pkg::ones(window_offset(top, log_lanes));
    origin = (step ^ below) << log_lanes | below;
  endfunction

  // Only its low log_lanes bits count.
  function automatic logic [15:0] bank(input logic [15:0] index, input logic [3:0] log_lanes);
    bank = '0;
    for (int i = 0; i < 8; i++) bank = bank + (index >> (i * 32'(log_lanes)));
  endfunction

  // top modulo log_lanes: how far a lane's number is rotated to give its distance from the origin's bank.
  function automatic logic [3:0] twist(input logic [3:0] top, input logic [3:0] log_lanes);
    twist = top;
    for (int i = 1; i < 8; i++) if (32'(top) >= i * 32'(log_lanes)) twist = top - 4'(i * 32'(log_lanes));
  endfunction

  // A unit transforms the words of its lanes, which differ in the `degree` bits below `top`. Its first output is
  // their polynomial's value at psi to this power.
  function automatic logic [15:0] root(input logic [3:0] log_n, input logic [3:0] top, input logic [15:0] step,
                                       input logic [15:0] unit, input logic [3:0] log_lanes, input int degree);
    logic [15:0] group;
    if (top >= log_lanes) group = step >> (top - log_lanes);
    else group = step << (log_lanes - top) | unit & core_pkg::ones(log_lanes - top);
    root = core_pkg::reverse((16'd1 << (log_n - top) | group) << (degree - 1), log_n);
  endfunction

endpackage
