// The next row of a count whose bits are rotated: `stride` marks the count's lowest bit, and a carry out
// of the top row bit comes back in at the bottom.
module ntt_row_step #(
  parameter int RowWidth = 10
) (
  input  logic [RowWidth-1:0] row_i,
  input  logic [RowWidth-1:0] stride_i,    // One bit is set.
  input  logic [RowWidth-1:0] last_row_i,  // The number of rows, a power of two, less one.
  output logic [RowWidth-1:0] row_o
);

  logic [RowWidth:0] sum;

  assign sum   = {1'b0, row_i} + {1'b0, stride_i};
  assign row_o = (sum[RowWidth-1:0] & last_row_i) + RowWidth'(sum > {1'b0, last_row_i});

endmodule
