// The reconfigurable PE, of 2 * prime_pkg::MontgomeryCycles + 1 enabled cycles. With t = x1 * w, it gives
//   forward:  x0 + t * twist  and  x0 - t * twist,
//   inverse:  (x0 + t) / 2    and  (x0 - t) / 2 * twist.
// The twist comes when the second multiplier needs it: after the first, and for an inverse one cycle later.
module unit_pe #(
  parameter int Width = 64
) (
  input  logic             clk_i,
  input  logic             enable_i,
  input  logic             inverse_i,  // Holds steady, as do the next two.
  input  logic [Width-1:0] modulus_i,
  input  logic [Width-1:0] montgomery_i,
  input  logic [Width-1:0] x0_i,
  input  logic [Width-1:0] x1_i,
  input  logic [Width-1:0] w_i,
  input  logic [Width-1:0] twist_i,
  output logic [Width-1:0] sum_o,
  output logic [Width-1:0] diff_o
);

  localparam int Cycles = prime_pkg::MontgomeryCycles;

  logic [Width-1:0] first, second, early, late, left, right, sum_d, diff_d, sum_q, diff_q;

  function automatic logic [Width-1:0] half(input logic [Width-1:0] value, input logic [Width-1:0] modulus);
    half = (value >> 1) + (value[0] ? (modulus >> 1) + 1'b1 : '0);
  endfunction

  montgomery_mul #(.Width(Width)) u_first (
    .clk_i,
    .enable_i,
    .modulus_i,
    .inverse_i(montgomery_i),
    .a_i      (x1_i),
    .b_i      (w_i),
    .product_o(first)
  );

  montgomery_mul #(.Width(Width)) u_second (
    .clk_i,
    .enable_i,
    .modulus_i,
    .inverse_i(montgomery_i),
    .a_i      (inverse_i ? diff_q : first),
    .b_i      (twist_i),
    .product_o(second)
  );

  pipe_delay #(.Width(Width), .Cycles(Cycles)) u_early (
    .clk_i,
    .rst_ni(1'b1),
    .enable_i,
    .data_i(x0_i),
    .data_o(early)
  );

  pipe_delay #(.Width(Width), .Cycles(Cycles)) u_late (
    .clk_i,
    .rst_ni(1'b1),
    .enable_i,
    .data_i(inverse_i ? sum_q : early),
    .data_o(late)
  );

  assign left  = inverse_i ? early : late;
  assign right = inverse_i ? first : second;

  prime_add #(.Width(Width)) u_add (.modulus_i, .a_i(left), .b_i(right), .sum_o(sum_d));
  prime_sub #(.Width(Width)) u_sub (.modulus_i, .a_i(left), .b_i(right), .diff_o(diff_d));

  always_ff @(posedge clk_i) begin
    if (enable_i) begin
      sum_q  <= inverse_i ? half(sum_d, modulus_i) : sum_d;
      diff_q <= inverse_i ? half(diff_d, modulus_i) : diff_d;
    end
  end

  assign sum_o  = inverse_i ? late : sum_q;
  assign diff_o = inverse_i ? second : diff_q;

endmodule
