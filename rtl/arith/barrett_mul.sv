// a * b modulo q, after prime_pkg::BarrettCycles enabled cycles. Both are below q, and each pair may bring
// another q.
module barrett_mul #(
  parameter  int Width     = 64,
  localparam int Constants = prime_pkg::constants_width(Width, Width)
) (
  input  logic                 clk_i,
  input  logic                 enable_i,
  input  logic [Constants-1:0] constants_i,
  input  logic [Width-1:0]     a_i,
  input  logic [Width-1:0]     b_i,
  output logic [Width-1:0]     product_o
);

  localparam int Wide = 2 * Width;

  logic [Wide-1:0]      whole_q;
  logic [Constants-1:0] constants_q;

  always_ff @(posedge clk_i) begin
    if (enable_i) begin
      whole_q     <= Wide'(a_i) * Wide'(b_i);
      constants_q <= constants_i;
    end
  end

  barrett_reduce #(.Width(Width), .Extra(Width)) u_reduce (
    .clk_i,
    .enable_i,
    .constants_i(constants_q),
    .value_i    (whole_q),
    .residue_o  (product_o)
  );

endmodule
