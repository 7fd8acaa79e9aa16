// A value modulo q, after prime_pkg::ReduceCycles enabled cycles. Each value may bring another q.
// With k the bit length of q, the value must be below 2^(k + Extra). The estimated quotient is then short by
// at most one.
module barrett_reduce #(
  parameter  int Width     = 64,
  parameter  int Extra     = 64,
  localparam int Constants = prime_pkg::constants_width(Width, Extra)
) (
  input  logic                   clk_i,
  input  logic                   enable_i,
  input  logic [Constants-1:0]   constants_i,
  input  logic [Width+Extra-1:0] value_i,
  output logic [Width-1:0]       residue_o
);

  localparam int Top = Extra + 2;
  localparam int Low = Width + 1;
  localparam int Estimate = 2 * Top > Low ? 2 * Top : Low;

  logic [Top-1:0]   top_q, reciprocal_q;
  logic [Low-1:0]   low_q, later_low_q, quotient_q, rest_q;
  logic [Width-1:0] modulus1_q, modulus2_q, modulus3_q;

  always_ff @(posedge clk_i) begin
    if (enable_i) begin
      residue_o    <= rest_q[Width-1:0] - (rest_q >= Low'(modulus3_q) ? modulus3_q : '0);
      rest_q       <= later_low_q - quotient_q * Low'(modulus2_q);
      modulus3_q   <= modulus2_q;
      quotient_q   <= Low'((Estimate'(top_q) * Estimate'(reciprocal_q)) >> (Extra + 3));
      later_low_q  <= low_q;
      modulus2_q   <= modulus1_q;
      top_q        <= Top'(value_i >> 6'(constants_i[Width+:7] - 7'd2));
      low_q        <= value_i[Low-1:0];
      reciprocal_q <= constants_i[Constants-1-:Top];
      modulus1_q   <= constants_i[Width-1:0];
    end
  end

endmodule
