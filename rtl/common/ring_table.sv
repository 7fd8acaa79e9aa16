// Keeps barrett_reduce's constants for each of 32 slots. Reading is combinational.
module ring_table #(
  parameter  int Width     = 64,
  parameter  int Extra     = 64,
  localparam int Constants = prime_pkg::constants_width(Width, Extra)
) (
  input  logic                 clk_i,
  input  logic                 ring_valid_i,
  input  logic [4:0]           ring_slot_i,
  input  logic [63:0]          ring_modulus_i,
  input  logic [6:0]           ring_bits_i,
  input  logic [127:0]         ring_reciprocal_i,
  input  logic [4:0]           slot_i,
  output logic [Constants-1:0] constants_o
);

  logic [Constants-1:0] rings_q[32];
  logic                 unused_low_bits;

  always_ff @(posedge clk_i) begin
    if (ring_valid_i) begin
      rings_q[ring_slot_i] <= {ring_reciprocal_i[127-:Extra+2], ring_bits_i, ring_modulus_i[Width-1:0]};
    end
  end

  assign constants_o     = rings_q[slot_i];
  assign unused_low_bits = ^{ring_reciprocal_i, ring_modulus_i};

endmodule
