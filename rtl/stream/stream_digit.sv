// One lane of the decomposition: a digit of rotated - word, after stream_pkg::DigitLatency cycles. Each input's comment
// gives the cycle in which it is due, where rotated_i's is 0.
//
// The protocol rounds first, and then takes digits one by one. This reads a digit's bits in place, and gets the same
// result from one carry between levels. The rounding bit is the carry into the lowest level.
(* keep_hierarchy *)
module stream_digit (
  input  logic               clk_i,
  input  logic        [63:0] rotated_i,  // 0
  input  logic               negates_i,  // 0
  input  logic        [63:0] word_i,     // 1
  input  logic        [5:0]  below_i,    // 2: the number of the bit below the digit.
  input  logic        [63:0] ties_i,     // 2: the bits that decide whether a digit of half the base carries.
  input  logic        [30:0] half_i,     // 3: the digit's top bit.
  input  logic        [30:0] lower_i,    // 3: its other bits.
  input  logic               first_i,    // 3
  input  logic               carry_i,    // 3: from the level before.
  input  logic        [30:0] mask_i,     // 4: all its bits.
  output logic               carry_o,    // 4
  output logic signed [31:0] digit_o
);
  logic [63:0] rotated_q, difference_q;
  logic [31:0] field_q;
  logic [30:0] bits, bits_q;
  logic        any_tie_q, all_ties_q, carry, carry_q;

  assign bits  = field_q[31:1];
  assign carry = first_i ? field_q[0] : carry_i;

  always_ff @(posedge clk_i) begin
    digit_o <= ({1'b0, bits_q & mask_i} | {32{carry_o}} & ~{1'b0, mask_i}) + 32'(carry_q);

    carry_o <= (bits & half_i) != '0 ? (bits & lower_i) != '0 || carry || any_tie_q
                                     : (~bits & lower_i) == '0 && carry && all_ties_q;
    carry_q <= carry;
    bits_q  <= bits;

    field_q    <= 32'(difference_q >> below_i);
    any_tie_q  <= (difference_q & ties_i) != '0;
    all_ties_q <= (~difference_q & ties_i) == '0;

    difference_q <= rotated_q - word_i;
    rotated_q    <= (rotated_i ^ {64{negates_i}}) + 64'(negates_i);
  end
endmodule
