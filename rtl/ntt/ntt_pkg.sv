// Constants that the parts of the NTT core share.
package ntt_pkg;

  localparam int MinLogN = 9;

  // TUSER is {inverse, log2 N}.
  localparam int LogNWidth = 4;
  localparam int UserWidth = LogNWidth + 1;

  // A step reads the RAMs in one cycle and picks its operands in the next. Then the butterflies have it.
  localparam int FetchLatency = 2;

endpackage
