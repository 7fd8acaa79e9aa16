// A design for ../synthesis_test.cc, which defines SECOND_OPERATOR. Without the marks, the logic of `first` and `second`
// would share one LUT for each bit.

(* keep_hierarchy *)
module first (
  input  logic [7:0] a_i, b_i,
  output logic [7:0] y_o
);
  assign y_o = a_i & b_i;
endmodule

module operation (
  input  logic [7:0] a_i, b_i,
  output logic [7:0] y_o
);
  assign y_o = a_i `SECOND_OPERATOR b_i;
endmodule

(* keep_hierarchy *)
module second (
  input  logic       clk_i,
  input  logic [7:0] a_i, b_i,
  output logic [7:0] y_o
);
  logic [7:0] result;
  operation u_operation (.a_i, .b_i, .y_o(result));
  always_ff @(posedge clk_i) y_o <= result;
endmodule

module marked (
  input  logic       clk_i,
  input  logic [7:0] a_i, b_i, c_i,
  output logic [7:0] y_o
);
  logic [7:0] masked;
  first u_first (.a_i, .b_i, .y_o(masked));
  second u_second (.clk_i, .a_i(masked), .b_i(c_i), .y_o);
endmodule
