// SUB32_ACC and DECOMP: one level's digits of rotated - words. The first level starts from that difference, and each
// later one from what the level before left at the same address.
module cmux_decomposer #(
  parameter int Words     = 8,
  parameter int Bits      = 64,
  parameter int AddrWidth = 12
) (
  input  logic                    clk_i,
  input  logic                    rst_ni,
  input  logic                    enable_i,
  input  logic [4:0]              base_log_i,
  input  logic [$clog2(Bits)-1:0] kept_i,

  input  logic                    valid_i,
  input  logic                    first_i,
  input  logic [AddrWidth-1:0]    addr_i,
  input  logic [Bits*Words-1:0]   words_i,  // One enabled cycle after the address, as is the next.
  input  logic [Bits*Words-1:0]   rotated_i,

  output logic                    valid_o,  // Four enabled cycles after the address.
  output logic [64*Words-1:0]     digits_o
);

  logic                  valid1_q, valid2_q, valid3_q, first1_q, first2_q;
  logic [AddrWidth-1:0]  addr1_q, addr2_q, addr3_q;
  logic [Bits*Words-1:0] earlier, later;

  always_ff @(posedge clk_i) begin
    if (enable_i) begin
      {valid_o, valid3_q, valid2_q, valid1_q} <= {valid3_q, valid2_q, valid1_q, valid_i};
      {first2_q, first1_q}                    <= {first1_q, first_i};
      {addr3_q, addr2_q, addr1_q}             <= {addr2_q, addr1_q, addr_i};
    end
    if (!rst_ni) {valid_o, valid3_q, valid2_q, valid1_q} <= '0;
  end

  block_ram #(.Width(Bits * Words), .AddrWidth(AddrWidth)) u_rest (
    .clk_i,
    .write_i     (enable_i && valid3_q),
    .write_addr_i(addr3_q),
    .write_data_i(later),
    .read_i      (enable_i && valid1_q),
    .read_addr_i (addr1_q),
    .read_data_o (earlier)
  );

  for (genvar i = 0; i < Words; i++) begin : g_word
    logic [Bits-1:0] difference_q, rounded, rest_q;
    logic [63:0]     digit;

    torus_round #(.Bits(Bits)) u_round (.kept_i, .word_i(difference_q), .rest_o(rounded));

    torus_digit #(.Bits(Bits)) u_digit (
      .base_log_i,
      .modulus_i(goldilocks_pkg::P),
      .rest_i   (rest_q),
      .rest_o   (later[Bits*i+:Bits]),
      .digit_o  (digit)
    );

    always_ff @(posedge clk_i) begin
      if (enable_i) begin
        digits_o[64*i+:64] <= digit;
        rest_q             <= first2_q ? rounded : earlier[Bits*i+:Bits];
        difference_q       <= rotated_i[Bits*i+:Bits] - words_i[Bits*i+:Bits];
      end
    end
  end

endmodule
