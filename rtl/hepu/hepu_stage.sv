// One stage of the decimation-in-frequency transform: butterflies on words 2^LogSpan apart, and then the
// shuffle. The last stage has neither a multiplier nor a shuffle.
module hepu_stage #(
  parameter int LogSpan  = 1,
  parameter int LogSlots = 5
) (
  input  logic         clk_i,
  input  logic         rst_ni,
  input  logic         enable_i,
  input  logic         inverse_i,

  input  logic         ring_valid_i,
  input  logic [4:0]   ring_slot_i,
  input  logic [3:0]   ring_log_n_i,
  input  logic [63:0]  ring_modulus_i,
  input  logic [6:0]   ring_bits_i,
  input  logic [127:0] ring_reciprocal_i,
  input  logic         fill_i,  // fill_data_i is omega^fill_index_i.
  input  logic [15:0]  fill_index_i,
  input  logic [63:0]  fill_data_i,

  input  logic         valid_i,
  input  logic [4:0]   slot_i,
  input  logic [63:0]  top_i,
  input  logic [63:0]  bottom_i,
  output logic         valid_o,
  output logic [4:0]   slot_o,
  output logic [63:0]  top_o,
  output logic [63:0]  bottom_o
);

  logic [hepu_pkg::Constants-1:0] constants, constants_q;
  logic [63:0]                    sum, diff, sum_q, diff_q;
  logic                           negated, valid_q;
  logic [4:0]                     slot_q;

  ring_table #(.Extra(hepu_pkg::Extra)) u_rings (
    .clk_i,
    .ring_valid_i,
    .ring_slot_i,
    .ring_modulus_i,
    .ring_bits_i,
    .ring_reciprocal_i,
    .slot_i,
    .constants_o(constants)
  );

  prime_add u_add (.modulus_i(constants[63:0]), .a_i(top_i), .b_i(bottom_i), .sum_o(sum));

  prime_sub u_sub (
    .modulus_i(constants[63:0]),
    .a_i      (negated ? bottom_i : top_i),
    .b_i      (negated ? top_i : bottom_i),
    .diff_o   (diff)
  );

  always_ff @(posedge clk_i) begin
    if (enable_i) begin
      valid_q     <= valid_i;
      slot_q      <= slot_i;
      sum_q       <= sum;
      diff_q      <= diff;
      constants_q <= constants;
    end
    if (!rst_ni) valid_q <= 1'b0;
  end

  if (LogSpan == 0) begin : g_last
    logic unused;

    assign unused  = ^{inverse_i, ring_log_n_i, fill_i, fill_index_i, fill_data_i, constants_q};
    assign negated = 1'b0;
    assign {valid_o, slot_o, top_o, bottom_o} = {valid_q, slot_q, sum_q, diff_q};
  end else begin : g_twiddled
    localparam int AddrWidth = LogSlots + LogSpan;

    logic [LogSpan-1:0] count_q;
    logic [3:0]         log_stride;
    logic [63:0]        twiddle, late_sum, product;
    logic               late_valid;
    logic [4:0]         late_slot;

    always_ff @(posedge clk_i) begin
      if (!rst_ni) count_q <= '0;
      else if (enable_i && valid_i) count_q <= count_q + 1'b1;
    end

    // One table serves both directions, since w^-j = -w^(span - j).
    assign negated    = inverse_i && count_q != '0;
    assign log_stride = ring_log_n_i - 4'(LogSpan + 1);

    block_ram #(.AddrWidth(AddrWidth)) u_twiddles (
      .clk_i,
      .write_i     (fill_i && (fill_index_i & core_pkg::ones(log_stride)) == '0),
      .write_addr_i(AddrWidth'({ring_slot_i, LogSpan'(fill_index_i >> log_stride)})),
      .write_data_i(fill_data_i),
      .read_i      (enable_i),
      .read_addr_i (AddrWidth'({slot_i, inverse_i ? -count_q : count_q})),
      .read_data_o (twiddle)
    );

    hepu_ring_mul u_mul (
      .clk_i,
      .rst_ni,
      .enable_i,
      .constants_i(constants_q),
      .x_i        (diff_q),
      .y_i        (twiddle),
      .product_o  (product)
    );

    pipe_delay #(.Cycles(hepu_pkg::MulCycles)) u_sum (.clk_i, .rst_ni, .enable_i, .data_i(sum_q), .data_o(late_sum));

    pipe_delay #(.Width(6), .Cycles(hepu_pkg::MulCycles), .Cleared(1)) u_control (
      .clk_i,
      .rst_ni,
      .enable_i,
      .data_i({valid_q, slot_q}),
      .data_o({late_valid, late_slot})
    );

    hepu_commutator #(.LogDelay(LogSpan - 1)) u_commutator (
      .clk_i,
      .rst_ni,
      .enable_i,
      .valid_i (late_valid),
      .slot_i  (late_slot),
      .top_i   (late_sum),
      .bottom_i(product),
      .valid_o,
      .slot_o,
      .top_o,
      .bottom_o
    );
  end

endmodule
