// A double buffer at one end of the transform. It collects a polynomial, and then gives it out unbroken.
// Before the transform, neighbours come in, and words N/2 apart go out. After it, the words come in bit-reversed
// order, and go out in natural order.
module hepu_reorder #(
  parameter int MaxLogN = 14,
  parameter bit After   = 0
) (
  input  logic         clk_i,
  input  logic         rst_ni,
  input  logic         enable_i,
  input  logic [3:0]   log_n_i,
  input  logic         valid_i,
  input  logic [4:0]   slot_i,
  input  logic [127:0] pair_i,
  output logic         valid_o,
  output logic [4:0]   slot_o,
  output logic [15:0]  beat_o,
  output logic [127:0] pair_o
);

  logic [15:0]  last_beat, half, written_q, read_q, write_index, read_index, write_step, read_step;
  logic         buffer_q, reading_q, swapped_q;
  logic [4:0]   slot_q;
  logic [127:0] banks;

  assign last_beat   = core_pkg::ones(log_n_i - 4'd1);
  assign half        = last_beat + 1'b1;
  assign write_index = After ? core_pkg::reverse(written_q, log_n_i - 4'd1) : written_q << 1;
  assign write_step  = After ? half : 16'd1;
  assign read_index  = After ? read_q << 1 : read_q;
  assign read_step   = After ? 16'd1 : half;

  // A polynomial leaves at least as fast as the next one comes.
  always_ff @(posedge clk_i) begin
    if (enable_i) begin
      {valid_o, slot_o, beat_o, swapped_q} <= {reading_q, slot_q, read_q, ^read_index};
      read_q <= read_q + 1'b1;
      if (read_q == last_beat) reading_q <= 1'b0;
      if (valid_i) written_q <= written_q + 1'b1;
      if (valid_i && written_q == last_beat) begin
        {written_q, read_q} <= '0;
        {buffer_q, reading_q, slot_q} <= {!buffer_q, 1'b1, slot_i};
      end
    end
    if (!rst_ni) {valid_o, reading_q, buffer_q, written_q} <= '0;
  end

  // A word's bank is the parity of its index. The two words of a pair differ in one bit of that.
  for (genvar b = 0; b < 2; b++) begin : g_bank
    logic writes_second, reads_second;

    assign writes_second = ^write_index != 1'(b);
    assign reads_second  = ^read_index != 1'(b);

    block_ram #(.AddrWidth(MaxLogN)) u_ram (
      .clk_i,
      .write_i     (enable_i && valid_i),
      .write_addr_i({buffer_q, (MaxLogN - 1)'((write_index | (writes_second ? write_step : '0)) >> 1)}),
      .write_data_i(writes_second ? pair_i[127:64] : pair_i[63:0]),
      .read_i      (enable_i),
      .read_addr_i ({!buffer_q, (MaxLogN - 1)'((read_index | (reads_second ? read_step : '0)) >> 1)}),
      .read_data_o (banks[64*b+:64])
    );
  end

  assign pair_o = swapped_q ? {banks[63:0], banks[127:64]} : banks;

endmodule
