// Signed digit decomposition of a residue, centred on 0, in one enabled cycle. Each digit is a residue of a number in
// [-2^(DigitBits - 1), 2^(DigitBits - 1)), and the lowest comes first.
module fhew_digits #(
  parameter int Width     = 27,
  parameter int DigitBits = 7
) (
  input  logic                              clk_i,
  input  logic                              enable_i,
  input  logic [Width-1:0]                  modulus_i,
  input  logic [Width-1:0]                  word_i,
  output logic [Width*fhew_pkg::Digits-1:0] digits_o
);

  localparam int Span = DigitBits * fhew_pkg::Digits;
  localparam logic [DigitBits-1:0] Half = DigitBits'(2 ** (DigitBits - 1));

  logic [Span-1:0] raised;

  // With half the base added to each digit, none borrows from the next.
  assign raised = Span'(word_i) - (word_i < modulus_i >> 1 ? '0 : Span'(modulus_i)) + {fhew_pkg::Digits{Half}};

  for (genvar d = 0; d < fhew_pkg::Digits; d++) begin : g_digit
    logic [DigitBits-1:0] digit;

    assign digit = raised[DigitBits*d+:DigitBits];

    always_ff @(posedge clk_i) begin
      if (enable_i) digits_o[Width*d+:Width] <= Width'(digit) - Width'(Half) + (digit < Half ? modulus_i : '0);
    end
  end

endmodule
