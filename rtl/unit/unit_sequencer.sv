// Takes an operation through its phases. A step decomposes, transforms and multiplies for each pair of levels, and
// then transforms the sums back. It issues each beat of a phase once, or for products once for each column and term.
module unit_sequencer #(
  parameter int LogWords = 5
) (
  input  logic        clk_i,
  input  logic        rst_ni,
  input  logic        enable_i,
  input  logic [3:0]  op_i,
  input  logic [3:0]  log_n_i,
  input  logic [7:0]  levels_i,
  input  logic        unrolled_i,
  input  logic        start_i,
  input  logic        transformed_i,
  input  logic        seeded_i,
  input  logic        summed_i,  // The last product of these levels has been added.

  output logic        inverse_o,
  output logic        first_levels_o,
  output logic        fetch_o,     // From the accumulator, or for the inverse transform from the sums.
  output logic        multiply_o,  // From the NTTUs to the MMUs.
  output logic        drain_o,     // Results, from the NTTUs or the MNTTU.
  output logic [15:0] beat_o,
  output logic        column_o,
  output logic [1:0]  term_o,
  output logic        last_term_o,
  output logic        last_o
);

  logic       step, beat_ends, returning_q;
  logic [7:0] level_q;

  assign step           = op_i == core_pkg::Step;
  assign inverse_o      = step ? returning_q : op_i == core_pkg::Inverse;
  assign first_levels_o = level_q == '0;
  assign last_term_o    = !unrolled_i || term_o == 2'd2;
  assign beat_ends      = !multiply_o || column_o && last_term_o;
  assign last_o         = beat_ends && beat_o == core_pkg::ones(log_n_i - 4'(LogWords));

  always_ff @(posedge clk_i) begin
    if (enable_i) begin
      if (multiply_o) {column_o, term_o} <= last_term_o ? {!column_o, 2'd0} : {column_o, term_o + 2'd1};
      if (fetch_o || multiply_o || drain_o) begin
        beat_o <= last_o ? '0 : beat_o + 16'(beat_ends);
        if (last_o) {fetch_o, multiply_o, drain_o} <= '0;
      end
      if (start_i) {fetch_o, returning_q, level_q} <= {step || op_i == core_pkg::Store, 9'b0};
      if (transformed_i) {multiply_o, drain_o} <= step && !returning_q ? 2'b10 : 2'b01;
      if (seeded_i && op_i == core_pkg::Monomial) drain_o <= 1'b1;
      if (summed_i) {fetch_o, returning_q, level_q} <= {1'b1, level_q + 8'd2 >= levels_i, level_q + 8'd2};
    end
    if (!rst_ni) {fetch_o, multiply_o, drain_o, beat_o, column_o, term_o} <= '0;
  end

endmodule
