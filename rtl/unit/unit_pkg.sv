// Constants that the parts of the UNIT core share.
package unit_pkg;

  // One NTTU for each digit polynomial of two levels.
  localparam int Nttus = 4;
  localparam int TorusBits = 32;

  // From a read of the NTTUs' banks to their words.
  localparam int ReadCycles = 2;

endpackage
