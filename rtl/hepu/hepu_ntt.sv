// The radix-2 multipath delay commutator: a cyclic transform of two words a cycle, in natural order at both ends.
// A smaller N bypasses the first stages.
module hepu_ntt #(
  parameter int MaxLogN  = 14,
  parameter int LogSlots = 5
) (
  input  logic         clk_i,
  input  logic         rst_ni,
  input  logic         enable_i,
  input  logic         inverse_i,
  input  logic [3:0]   log_n_i,

  input  logic         ring_valid_i,
  input  logic [4:0]   ring_slot_i,
  input  logic [3:0]   ring_log_n_i,
  input  logic [63:0]  ring_modulus_i,
  input  logic [6:0]   ring_bits_i,
  input  logic [127:0] ring_reciprocal_i,
  input  logic         fill_i,
  input  logic [15:0]  fill_index_i,
  input  logic [63:0]  fill_data_i,

  input  logic         valid_i,
  input  logic [4:0]   slot_i,
  input  logic [127:0] pair_i,
  output logic         valid_o,
  output logic [4:0]   slot_o,
  output logic [15:0]  beat_o,
  output logic [127:0] pair_o
);

  // {valid, slot, bottom, top}.
  logic [133:0] halves;
  logic [15:0]  unused_beat;

  hepu_reorder #(.MaxLogN(MaxLogN), .After(0)) u_before (
    .clk_i,
    .rst_ni,
    .enable_i,
    .log_n_i,
    .valid_i,
    .slot_i,
    .pair_i,
    .valid_o(halves[133]),
    .slot_o (halves[132:128]),
    .beat_o (unused_beat),
    .pair_o (halves[127:0])
  );

  for (genvar s = 0; s < MaxLogN; s++) begin : g_stage
    localparam int LogSpan = MaxLogN - 1 - s;

    logic [133:0] in, out;

    if (s == 0) begin : g_first
      assign in = halves;
    end else begin : g_next
      assign in = log_n_i == 4'(LogSpan + 1) ? halves : g_stage[s-1].out;
    end

    hepu_stage #(.LogSpan(LogSpan), .LogSlots(LogSlots)) u_stage (
      .clk_i,
      .rst_ni,
      .enable_i(enable_i && log_n_i > 4'(LogSpan)),
      .inverse_i,
      .ring_valid_i,
      .ring_slot_i,
      .ring_log_n_i,
      .ring_modulus_i,
      .ring_bits_i,
      .ring_reciprocal_i,
      .fill_i,
      .fill_index_i,
      .fill_data_i,
      .valid_i (in[133]),
      .slot_i  (in[132:128]),
      .top_i   (in[63:0]),
      .bottom_i(in[127:64]),
      .valid_o (out[133]),
      .slot_o  (out[132:128]),
      .top_o   (out[63:0]),
      .bottom_o(out[127:64])
    );
  end

  hepu_reorder #(.MaxLogN(MaxLogN), .After(1)) u_after (
    .clk_i,
    .rst_ni,
    .enable_i,
    .log_n_i,
    .valid_i(g_stage[MaxLogN-1].out[133]),
    .slot_i (g_stage[MaxLogN-1].out[132:128]),
    .pair_i (g_stage[MaxLogN-1].out[127:0]),
    .valid_o,
    .slot_o,
    .beat_o,
    .pair_o
  );

endmodule
