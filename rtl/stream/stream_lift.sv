// One lane of a step's end: takes a pair of parts to the torus in stream_pkg::LiftLatency cycles, and then adds it to the
// accumulator's word. Each input's comment gives the cycle in which it is due, where x0_i's is 0.
(* keep_hierarchy *)
module stream_lift
  import stream_pkg::*;
(
  input  logic        clk_i,
  input  part_t       x0_i,      // 0
  input  part_t       x1_i,      // 0
  input  logic        wide_i,    // 5
  input  logic [63:0] word_i,    // 6
  input  logic        loads_i,   // 6: the result is `loaded_i` instead.
  input  logic [63:0] loaded_i,  // 6
  output logic [63:0] word_o     // 7
);
  reduced_t    x0, x1, top_q;
  logic [63:0] value_q, residue_q, lifted;
  logic [31:0] bottom_q;
  logic        negative_q, large_q;

  stream_reduce #(.Bits(PartBits)) u_reduce (.clk_i, .x0_i, .x1_i, .x0_o(x0), .x1_o(x1));
  cmux_lift u_lift (.clk_i, .wide_i, .residue_i(residue_q), .torus_o(lifted));

  // The pair's value is between -p and 2p.
  always_ff @(posedge clk_i) begin
    word_o     <= loads_i ? loaded_i : word_i + lifted;
    residue_q  <= value_q + ({64{negative_q}} & goldilocks_pkg::P | {64{large_q}} & -goldilocks_pkg::P);
    negative_q <= top_q[33];
    large_q    <= !top_q[33] && (top_q[32] || top_q[31:0] == '1 && bottom_q != '0);
    value_q    <= {top_q[31:0], bottom_q};
    top_q      <= x1 + (x0 >>> 32);
    bottom_q   <= x0[31:0];
  end
endmodule
