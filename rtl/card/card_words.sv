// Reads ranges of a sample or a test vector, and gives a word a cycle. A word of the 32-bit torus is in the top half.
(* keep_hierarchy *)
module card_words
  import card_pkg::*;
(
  input  logic        clk_i,
  input  logic        rst_ni,
  input  logic        wide_i,
  input  logic        range_valid_i,
  output logic        range_ready_o,
  input  logic [31:0] address_i,
  input  logic [16:0] words_i,  // Steady until the last word of every range that has been asked for.
  output logic        valid_o,
  input  logic        ready_i,
  output logic [63:0] word_o,
  output logic        last_o,
  output read_req_t   axi_o,
  input  read_rsp_t   axi_i,
  // As card_source's.
  input  logic        stop_i,
  output logic        quiet_o,
  output logic        failed_o
);
  beat_t       beat;
  logic [31:0] address_q;
  logic [17:0] dwords_q;
  logic [2:0]  dword_q, last_dword;
  logic        asks_q, range_ready, beat_valid, beat_last, emits, ends;

  assign range_ready_o = !asks_q;
  assign last_dword    = dword_q | 3'(wide_i);
  assign emits         = beat_valid && (!valid_o || ready_i);
  assign ends          = beat_last && last_dword + 1'b1 == dwords_q[2:0];

  always_ff @(posedge clk_i) begin
    if (ready_i) valid_o <= 1'b0;
    if (emits) begin
      valid_o <= 1'b1;
      word_o  <= {beat[32*last_dword+:32], wide_i ? beat[64*dword_q[2:1]+:32] : 32'b0};
      last_o  <= ends;
      dword_q <= ends ? '0 : last_dword + 1'b1;
    end
    if (range_ready) asks_q <= 1'b0;
    if (range_valid_i && range_ready_o) {asks_q, address_q, dwords_q} <= {1'b1, address_i, 18'(words_i) << wide_i};
    if (!rst_ni) {valid_o, asks_q, dword_q} <= '0;
  end

  card_source u_source (
    .clk_i,
    .rst_ni,
    .range_valid_i(asks_q),
    .range_ready_o(range_ready),
    .address_i    (address_q),
    .dwords_i     (21'(dwords_q)),
    .valid_o      (beat_valid),
    .ready_i      (emits && (ends || last_dword == '1)),
    .data_o       (beat),
    .last_o       (beat_last),
    .axi_o,
    .axi_i,
    .stop_i,
    .quiet_o,
    .failed_o
  );

  stream_check #(.Bits(65)) u_output_check (
    .clk_i, .rst_ni, .tvalid_i(valid_o), .tready_i(ready_i), .payload_i({last_o, word_o})
  );
endmodule
