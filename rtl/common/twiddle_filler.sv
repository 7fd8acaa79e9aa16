// For a core that keeps its twiddles: on each new ring, counts the beats that fill its tables.
module twiddle_filler (
  input  logic        clk_i,
  input  logic        rst_ni,
  input  logic        ring_valid_i,
  output logic        ring_ready_o,
  input  logic        twiddle_valid_i,
  output logic        filling_o,
  output logic [15:0] index_o,
  input  logic        last_i,  // index_o is the last.
  output logic        write_o
);

  assign write_o = filling_o && twiddle_valid_i;

  always_ff @(posedge clk_i) begin
    index_o      <= filling_o ? index_o + 16'(twiddle_valid_i) : '0;
    filling_o    <= rst_ni && ring_valid_i && !ring_ready_o && !(write_o && last_i);
    ring_ready_o <= rst_ni && write_o && last_i;
  end

endmodule
