// The shuffle between two stages. In each block of 2 * Delay pairs, the top stream's second half and the bottom
// stream's first half change places. Blocks must be unbroken, but there may be gaps between them.
module hepu_commutator #(
  parameter int LogDelay = 0
) (
  input  logic        clk_i,
  input  logic        rst_ni,
  input  logic        enable_i,
  input  logic        valid_i,
  input  logic [4:0]  slot_i,
  input  logic [63:0] top_i,
  input  logic [63:0] bottom_i,
  output logic        valid_o,
  output logic [4:0]  slot_o,
  output logic [63:0] top_o,
  output logic [63:0] bottom_o
);

  localparam int Delay = 2 ** LogDelay;

  logic [LogDelay:0] count_q;
  logic [63:0]       late_bottom;
  logic              crossed;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) count_q <= '0;
    else if (enable_i && valid_i) count_q <= count_q + 1'b1;
  end

  assign crossed  = count_q[LogDelay];
  assign bottom_o = crossed ? top_i : late_bottom;

  pipe_delay #(.Cycles(Delay)) u_bottom (.clk_i, .rst_ni, .enable_i, .data_i(bottom_i), .data_o(late_bottom));

  pipe_delay #(.Cycles(Delay)) u_top (
    .clk_i,
    .rst_ni,
    .enable_i,
    .data_i(crossed ? late_bottom : top_i),
    .data_o(top_o)
  );

  pipe_delay #(.Width(6), .Cycles(Delay), .Cleared(1)) u_control (
    .clk_i,
    .rst_ni,
    .enable_i,
    .data_i({valid_i, slot_i}),
    .data_o({valid_o, slot_o})
  );

endmodule
