// Takes a batch through the core: it loads the accumulators, gives each its steps in turn so that they share the key, and
// stores them. It makes one batch between resets.
(* keep_hierarchy *)
module card_stepper
  import card_pkg::*;
#(
  parameter bit Streams = 0,
  parameter int RowBits = 12,
  parameter int LogPacketRows = 4  // For stream_core, whose packet is a polynomial. That of cmux_core has all the rows.
) (
  input  logic                           clk_i,
  input  logic                           rst_ni,
  input  keys_t                          keys_i,
  input  lane_t                          last_lane_i,
  input  logic                           odd_i,
  output logic                           done_o,
  // The loader's buffer.
  output logic [RowBits-1:0]             row_o,
  output step_t                          step_o,
  input  logic [15:0]                    rotation_i,
  output logic                           loaded_o,  // One cycle, after which that buffer is free.
  // The unloader's buffer.
  input  logic                           may_store_i,
  output logic                           stores_o,  // The core's beat, in `row_o`.
  // The core. Its answers are always taken.
  output logic                           valid_o,
  input  logic                           ready_i,
  output logic [core_pkg::UserWidth-1:0] user_o,
  output logic                           loads_o,  // The beat is the buffer's row. Otherwise its first word is `word_o`.
  output logic [63:0]                    word_o,
  input  logic                           answer_i,
  output logic                           stepped_o
);
  typedef enum logic [1:0] {
    Loading,
    Stepping,
    Draining,
    Storing
  } state_e;

  state_e               state_q;
  core_pkg::operation_e operation;
  logic [RowBits-1:0]   last_row_q;
  logic [6:0]           owed_q;  // Answers to loads and steps.
  logic [5:0]           loads_q;  // Of those, the answers to loads, which come first.
  logic [4:0]           slot_q, slot;
  logic [1:0]           reading_q;  // The RAMs have yet to show the new row or rotation.
  logic                 asked_all_q, takes, ends_packet, answered, is_last_lane, unused;

  assign loads_o      = state_q == Loading;
  assign valid_o      = state_q == Storing ? !asked_all_q : state_q != Draining && reading_q == '0;
  assign takes        = valid_o && ready_i;
  assign ends_packet  = Streams ? row_o[LogPacketRows-1:0] == '1 : row_o == last_row_q;
  assign answered     = answer_i && state_q != Storing;
  assign stores_o     = answer_i && state_q == Storing;
  assign stepped_o    = answered && loads_q == '0;
  assign is_last_lane = step_o.lane == last_lane_i;
  assign unused       = ^keys_i;

  assign operation = loads_o ? core_pkg::Load : state_q == Storing ? core_pkg::Store : core_pkg::Step;
  assign slot      = operation == core_pkg::Step ? 5'(step_o.lane) : slot_q;
  assign user_o    = {slot, operation, keys_i.log_n[3:0]};
  assign word_o    = (state_q == Stepping ? 64'(rotation_i) : '0) | 64'(keys_i.base_log) << core_pkg::StepBaseLog
                   | 64'(keys_i.levels) << core_pkg::StepLevels | 64'd1 << core_pkg::StepGlweDimension
                   | 64'(keys_i.wide[0]) << core_pkg::StepWide | 64'(Streams && !is_last_lane) << core_pkg::StepKeepsKey;

  always_ff @(posedge clk_i) begin
    reading_q <= takes ? 2'b11 : reading_q >> 1;
    loaded_o  <= 1'b0;
    owed_q    <= owed_q + 7'(takes && (state_q == Stepping || loads_o && ends_packet)) - 7'(answered);
    loads_q   <= loads_q + 6'(takes && loads_o && ends_packet) - 6'(answered && loads_q != '0);
    case (state_q)
      Loading:
      if (takes) begin
        row_o  <= row_o + 1'b1;
        slot_q <= slot_q + 5'(ends_packet);
        if (row_o == last_row_q) {loaded_o, row_o, slot_q} <= {1'b1, RowBits'(0), 5'b0};
        if (row_o == last_row_q) state_q <= Stepping;
      end
      Stepping:
      if (takes) begin
        step_o.lane <= is_last_lane ? '0 : step_o.lane + 1'b1;
        if (is_last_lane) step_o.number <= step_o.number + 1'b1;
        if (is_last_lane && step_o.number == LogSteps'(keys_i.n - 1'b1)) state_q <= Draining;
      end
      Draining: if (owed_q == '0 && may_store_i) state_q <= Storing;
      Storing: begin
        if (takes) {asked_all_q, slot_q} <= {!Streams || slot_q == {last_lane_i, 1'b1}, slot_q + 1'b1};
        if (stores_o) {done_o, row_o} <= {row_o == last_row_q, row_o + 1'b1};
      end
    endcase
    last_row_q <= RowBits'(Streams ? 32'({last_lane_i, {LogPacketRows + 1{1'b1}}}) : 32'(core_pkg::ones(keys_i.log_n[3:0])) >> 2);
    if (!rst_ni) begin
      state_q <= Loading;
      step_o  <= '{'0, odd_i, '0};
      {row_o, slot_q, owed_q, loads_q, asked_all_q, loaded_o, done_o} <= '0;
      reading_q <= 2'b11;
    end
  end

  stream_check #(.Bits(core_pkg::UserWidth + 64)) u_packet_check (
    .clk_i, .rst_ni, .tvalid_i(valid_o), .tready_i(ready_i), .payload_i({user_o, word_o})
  );
endmodule
