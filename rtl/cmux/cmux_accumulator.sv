// One polynomial of each of the accumulator's pairs, and a copy of it that is read rotated: RING_ROT.
module cmux_accumulator #(
  parameter  int LogLanes  = 2,
  parameter  int Bits      = 64,
  parameter  int AddrWidth = 12,
  localparam int Lanes     = 2 ** LogLanes
) (
  input  logic                  clk_i,
  input  logic [3:0]            log_beats_i,
  input  logic [15:0]           rotation_i,

  input  logic                  write_i,
  input  logic                  write_copy_i,
  input  logic [AddrWidth-1:0]  write_addr_i,
  input  logic [Bits*Lanes-1:0] write_data_i,

  input  logic                  read_i,
  input  logic [AddrWidth-1:0]  read_addr_i,
  output logic [Bits*Lanes-1:0] words_o,   // Both hold from the next cycle until the next read.
  output logic [Bits*Lanes-1:0] rotated_o  // The same words of the copy times X^rotation.
);

  logic [15:0]           beat_mask, source;
  logic [Bits*Lanes-1:0] signed_banks;

  // The index, modulo 2N, of the word that the first lane needs.
  assign beat_mask = core_pkg::ones(log_beats_i);
  assign source    = ((16'(read_addr_i) & beat_mask) << LogLanes) - rotation_i;

  block_ram #(.Width(Bits * Lanes), .AddrWidth(AddrWidth)) u_words (
    .clk_i,
    .write_i,
    .write_addr_i,
    .write_data_i,
    .read_i,
    .read_addr_i,
    .read_data_o(words_o)
  );

  for (genvar b = 0; b < Lanes; b++) begin : g_bank
    logic [15:0]     row;
    logic [Bits-1:0] word;
    logic            negated_q;

    assign row = (source + 16'(Lanes - 1 - b)) >> LogLanes;

    block_ram #(.Width(Bits), .AddrWidth(AddrWidth)) u_copy (
      .clk_i,
      .write_i     (write_copy_i),
      .write_addr_i,
      .write_data_i(write_data_i[Bits*b+:Bits]),
      .read_i,
      .read_addr_i (AddrWidth'(16'(read_addr_i) & ~beat_mask | row & beat_mask)),
      .read_data_o (word)
    );

    always_ff @(posedge clk_i) if (read_i) negated_q <= row[log_beats_i];

    assign signed_banks[Bits*b+:Bits] = negated_q ? -word : word;
  end

  lane_rotate #(.LogLanes(LogLanes), .Width(Bits)) u_rotate (
    .amount_i(-rotation_i[LogLanes-1:0]),
    .lanes_i (signed_banks),
    .lanes_o (rotated_o)
  );

endmodule
