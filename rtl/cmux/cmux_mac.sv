// MULMOD64 and ADDMOD64: adds a beat of two digit spectra, times their key rows, to the sums of two columns.
// It never stalls. A sum is written goldilocks_pkg::MulLatency + 2 cycles after its beat came.
module cmux_mac #(
  parameter int Lanes     = 4,
  parameter int AddrWidth = 12
) (
  input  logic                 clk_i,
  input  logic                 rst_ni,

  input  logic                 valid_i,
  input  logic                 first_i,  // The sums start from 0.
  input  logic                 final_i,  // Counts towards completed_o.
  input  logic [AddrWidth-1:0] addr_i,
  input  logic [128*Lanes-1:0] spectra_i,
  input  logic [256*Lanes-1:0] key_i,    // By column, and then by row.
  output logic                 completed_o,

  input  logic                 read_i,
  input  logic [AddrWidth-1:0] read_addr_i,
  output logic [128*Lanes-1:0] sums_o  // Holds from the next cycle until the next read.
);

  logic                 valid, first, last, valid_q, first_q, last_q;
  logic [AddrWidth-1:0] addr, addr_q;
  logic [128*Lanes-1:0] earlier, sums;

  pipe_delay #(.Width(AddrWidth + 3), .Cycles(goldilocks_pkg::MulLatency), .Cleared(1)) u_control (
    .clk_i,
    .rst_ni,
    .enable_i(1'b1),
    .data_i  ({valid_i, first_i, final_i, addr_i}),
    .data_o  ({valid, first, last, addr})
  );

  always_ff @(posedge clk_i) {valid_q, first_q, last_q, addr_q} <= {valid && rst_ni, first, last, addr};

  assign completed_o = valid_q && last_q;

  // Two copies, so that the inverse transform can read sums while others are still being added to.
  for (genvar c = 0; c < 2; c++) begin : g_copy
    logic [128*Lanes-1:0] words;

    block_ram #(.Width(128 * Lanes), .AddrWidth(AddrWidth)) u_sums (
      .clk_i,
      .write_i     (valid_q),
      .write_addr_i(addr_q),
      .write_data_i(sums),
      .read_i      (c == 0 ? valid : read_i),
      .read_addr_i (c == 0 ? addr : read_addr_i),
      .read_data_o (words)
    );
  end

  assign earlier = g_copy[0].words;
  assign sums_o  = g_copy[1].words;

  for (genvar w = 0; w < 2 * Lanes; w++) begin : g_word
    localparam int Column = w / Lanes;
    localparam int Lane = w % Lanes;

    logic [63:0] both_d, both_q;

    for (genvar r = 0; r < 2; r++) begin : g_row
      logic [63:0] product;

      mod_mul u_mul (
        .clk_i,
        .a_i      (spectra_i[64*(Lanes*r+Lane)+:64]),
        .b_i      (key_i[64*(Lanes*(2*Column+r)+Lane)+:64]),
        .product_o(product)
      );
    end

    mod_add u_rows (.a_i(g_row[0].product), .b_i(g_row[1].product), .sum_o(both_d));

    always_ff @(posedge clk_i) both_q <= both_d;

    mod_add u_sum (.a_i(both_q), .b_i(first_q ? '0 : earlier[64*w+:64]), .sum_o(sums[64*w+:64]));
  end

endmodule
