// Counts through the beats of each pair of each level.
module cmux_counter #(
  parameter int AddrWidth = 12
) (
  input  logic                 clk_i,
  input  logic                 rst_ni,
  input  logic [3:0]           log_beats_i,
  input  logic [2:0]           last_pair_i,
  input  logic [7:0]           levels_i,
  input  logic                 start_i,
  input  logic                 next_i,
  output logic                 active_o,
  output logic [7:0]           level_o,
  output logic [2:0]           pair_o,
  output logic [15:0]          beat_o,
  output logic [AddrWidth-1:0] addr_o,
  output logic                 last_o
);

  logic last_beat, last_pair;

  assign last_beat = beat_o == core_pkg::ones(log_beats_i);
  assign last_pair = pair_o == last_pair_i;
  assign last_o    = last_beat && last_pair && level_o == levels_i - 8'd1;
  assign addr_o    = AddrWidth'(16'(pair_o) << log_beats_i | beat_o);

  always_ff @(posedge clk_i) begin
    if (active_o && next_i) begin
      active_o <= !last_o;
      beat_o   <= last_beat ? '0 : beat_o + 1'b1;
      if (last_beat) {level_o, pair_o} <= last_pair ? {level_o + 8'd1, 3'd0} : {level_o, pair_o + 3'd1};
    end
    if (start_i) {active_o, level_o, pair_o, beat_o} <= {1'b1, 27'b0};
    if (!rst_ni) active_o <= 1'b0;
  end

endmodule
