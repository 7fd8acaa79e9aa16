// The row that each bank gives to an access of skew_pkg's layout. Combinational.
module skew_rows #(
  parameter int LogLanes = 6,
  parameter int RowWidth = 4
) (
  input  logic [3:0]                        top_i,
  input  logic [15:0]                       step_i,
  output logic [LogLanes-1:0]               first_bank_o,
  output logic [RowWidth*(2**LogLanes)-1:0] rows_o
);

  logic [15:0] origin;
  logic [3:0]  offset, twist;

  assign origin       = skew_pkg::origin(top_i, step_i, 4'(LogLanes));
  assign offset       = skew_pkg::window_offset(top_i, 4'(LogLanes));
  assign twist        = skew_pkg::twist(top_i, 4'(LogLanes));
  assign first_bank_o = LogLanes'(skew_pkg::bank(origin, 4'(LogLanes)));

  for (genvar b = 0; b < 2 ** LogLanes; b++) begin : g_bank
    logic [LogLanes-1:0] distance, window;

    assign distance = LogLanes'(b) - first_bank_o;
    assign window   = LogLanes'({distance, distance} >> twist);

    assign rows_o[RowWidth*b+:RowWidth] = RowWidth'((origin | 16'(window) << offset) >> LogLanes);
  end

endmodule
