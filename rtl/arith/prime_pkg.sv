// Latencies and widths of the arithmetic whose modulus is chosen at run time.
package prime_pkg;

  localparam int MontgomeryCycles = 4;
  localparam int ReduceCycles = 4;
  localparam int BarrettCycles = ReduceCycles + 1;

  // barrett_reduce's constants are {the reciprocal's top extra + 2 bits, the bit length of q, q}.
  function automatic int constants_width(input int width, input int extra);
    constants_width = extra + 2 + 7 + width;
  endfunction

endpackage
