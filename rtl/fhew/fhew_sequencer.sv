// Takes an operation through its phases. A step does all four for each of the accumulator's two polynomials.
// In a phase that moves words, it issues each beat once, or for a step's products once for each column.
module fhew_sequencer #(
  parameter int LogPes = 5
) (
  input  logic        clk_i,
  input  logic        rst_ni,
  input  logic        enable_i,
  input  logic [3:0]  op_i,
  input  logic [3:0]  log_n_i,
  input  logic        start_i,
  input  logic        inverse_done_i,
  input  logic        forward_done_i,
  input  logic        summed_i,  // The last product of a polynomial has been added.

  output logic        fetch_o,         // From the accumulator.
  output logic        coefficients_o,  // From the INTT.
  output logic        products_o,      // From the NTTs.
  output logic [15:0] beat_o,
  output logic        column_o,
  output logic        last_o,
  output logic        second_o  // The step is on its second polynomial.
);

  logic step, beat_ends;

  assign step      = op_i == core_pkg::Step;
  assign beat_ends = !(step && products_o) || column_o;
  assign last_o    = beat_ends && beat_o == core_pkg::ones(log_n_i - 4'(LogPes));

  always_ff @(posedge clk_i) begin
    if (enable_i) begin
      if (fetch_o || coefficients_o || products_o) begin
        column_o <= !beat_ends;
        beat_o   <= last_o ? '0 : beat_o + 16'(beat_ends);
        if (last_o) {fetch_o, coefficients_o, products_o} <= '0;
      end
      if (start_i && (step || op_i == core_pkg::Store) || summed_i && !second_o) fetch_o <= 1'b1;
      if (inverse_done_i) coefficients_o <= 1'b1;
      if (forward_done_i) products_o <= 1'b1;
      if (summed_i) second_o <= !second_o;
    end
    if (!rst_ni) {fetch_o, coefficients_o, products_o, beat_o, column_o, second_o} <= '0;
  end

endmodule
