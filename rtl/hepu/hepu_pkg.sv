// Constants that the parts of the HEPU core share.
package hepu_pkg;

  // RingMul takes one digit of its second factor in each stage.
  localparam int DigitBits = 16;
  localparam int MulStages = 64 / DigitBits;
  localparam int StageCycles = 47;
  localparam int MulCycles = MulStages * StageCycles;
  localparam int AddCycles = 4;

  // A stage reduces z * 2^DigitBits + x * digit, where z and x are below q.
  localparam int Extra = DigitBits + 1;
  localparam int Constants = Extra + 2 + 7 + 64;

endpackage
