// Delays controls by Cycles >= 0, to keep them beside their words. It gives zeros after a reset, and ends in a register.
module stream_delay #(
  parameter int Width  = 1,
  parameter int Cycles = 1
) (
  input  logic             clk_i,
  input  logic             rst_ni,
  input  logic [Width-1:0] data_i,
  output logic [Width-1:0] data_o
);
  localparam int Last = Cycles > 0 ? 1 : 0;

  logic [Width-1:0] nearly;

  pipe_delay #(.Width(Width), .Cycles(Cycles - Last), .Cleared(1)) u_most (
    .clk_i, .rst_ni, .enable_i(1'b1), .data_i, .data_o(nearly)
  );
  pipe_delay #(.Width(Width), .Cycles(Last), .Cleared(1)) u_last (
    .clk_i, .rst_ni, .enable_i(1'b1), .data_i(nearly), .data_o
  );
endmodule
