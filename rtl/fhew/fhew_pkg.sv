// Constants that the parts of the FHEW core share.
package fhew_pkg;

  // One NTT for each digit.
  localparam int Digits = 4;

  // From a read of the banks to the PEs' inputs, and through fhew_butterfly to their outputs.
  localparam int KeyCycles = 3;
  localparam int ReadCycles = KeyCycles + 5;

endpackage
