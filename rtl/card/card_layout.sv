// Where a word of an accumulator is in the buffers before and after the core. A row is one of the core's beats.
// Combinational.
module card_layout
  import card_pkg::*;
#(
  parameter bit Streams  = 0,
  parameter int MaxLogN  = 14,
  parameter int LogBanks = 3,
  parameter int RowBits  = 12
) (
  input  lane_t                lane_i,
  input  logic                 polynomial_i,
  input  logic [MaxLogN-1:0]   index_i,  // Below N.
  output logic [RowBits-1:0]   row_o,
  output logic [LogBanks-1:0]  bank_o
);
  if (Streams) begin : g_stream
    logic [MaxLogN-1:0] reversed;
    assign reversed        = {<<{index_i}};
    assign {row_o, bank_o} = (RowBits + LogBanks)'({lane_i, polynomial_i, reversed});
  end else begin : g_cmux
    logic unused;
    assign unused          = ^lane_i;
    assign {row_o, bank_o} = {index_i[MaxLogN-1:2], polynomial_i, index_i[1:0]};
  end
endmodule
