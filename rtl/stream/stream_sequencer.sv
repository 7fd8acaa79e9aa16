// The control of stream_core. It takes packets, starts each step when its key and its accumulator are ready, and tells
// the accumulators where each result goes. A load or a store waits until no step is under way.
module stream_sequencer
  import core_pkg::*;
  import stream_pkg::*;
#(
  parameter  int LogN     = 11,
  parameter  int LogBeats = 4,
  parameter  int LogBatch = 3,
  parameter  int LogRows  = 4,
  parameter  int ToWords  = 8,    // Cycles from read_row_o to its plain words.
  parameter  int ToSum    = 150,  // Cycles from a step's last row to the sum of its first result with the accumulator.
  localparam int RowBits  = LogBatch + 1 + LogBeats
) (
  input  logic                 clk_i,
  input  logic                 rst_ni,
  input  logic                 s_axis_tvalid_i,
  output logic                 s_axis_tready_o,
  input  logic [UserWidth-1:0] s_axis_tuser_i,
  input  logic [63:0]          step_i,
  output logic                 m_axis_tvalid_o,
  input  logic                 m_axis_tready_i,
  output logic                 m_axis_tlast_o,
  input  logic                 row_arrived_i,  // Of a key.
  // The start of the pipeline.
  output logic [RowBits-1:0]   read_row_o,
  output logic [LogN:0]        rotation_o,
  output level_t               level_o,
  output row_t                 row_o,
  output logic                 captures_o,  // The plain words are a store's next beat.
  // Its end, as stream_lift and stream_accumulators take it.
  output logic [RowBits-1:0]   old_row_o,
  output logic                 wide_o,
  output logic                 loads_o,
  output logic                 writes_o,
  output logic [RowBits-1:0]   write_row_o
);
  typedef struct packed {
    logic [LogBatch-1:0] accumulator;
    logic [LogN:0]       rotation;
    logic [LogRows-1:0]  last_row;
    logic [5:0]          rounding;
    logic [4:0]          base_log;
    logic                wide;
    logic                keeps_key;
  } step_t;

  typedef struct packed {
    logic                valid;
    logic                wide;
    logic [LogBatch-1:0] accumulator;
  } result_t;

  operation_e             operation;
  step_t                  next_q, step_q;
  result_t                result, result_q;
  logic [2**LogBatch-1:0] busy_q;
  logic [RowBits-1:0]     sum_row;
  logic [LogRows+1:0]     key_rows_q;  // Those that have arrived, and that no step has claimed.
  logic [LogRows-1:0]     row_q;
  logic [LogBatch:0]      stored_q;    // The polynomial of a store.
  logic [LogBeats:0]      result_beat_q;
  logic [LogBeats-1:0]    beat_q, moved_q, moved_row;
  logic [6:0]             answers_q;   // Beats that are owed for loads and steps.
  logic [4:0]             under_way_q, slot;
  logic [5:0]             below_q;
  logic [ToWords:0]       fetching_q;
  logic                   takes, is_empty, has_next_q, has_key_q, reading_q, starts, ends, sums, finishes;
  logic                   storing_q, offers_q, stores, answers, unused;

  assign operation = operation_e'(s_axis_tuser_i[7:4]);
  assign slot      = s_axis_tuser_i[12:8];
  assign is_empty  = under_way_q == '0;
  assign takes     = s_axis_tvalid_i && s_axis_tready_o;
  assign loads_o   = operation == Load && is_empty;
  assign unused    = ^{s_axis_tuser_i, slot, step_i};

  assign s_axis_tready_o = !storing_q && !answers_q[6]
                         && (operation == Step ? !has_next_q : is_empty && (operation == Load || answers_q == '0));

  // Steps.
  assign ends   = reading_q && row_o.last_row && beat_q == '1;
  assign starts = has_next_q && (!reading_q || ends) && !busy_q[next_q.accumulator]
                && (has_key_q || key_rows_q > (LogRows + 2)'(next_q.last_row));

  assign row_o      = '{reading_q, row_q == '0, row_q == step_q.last_row, step_q.keeps_key};
  assign level_o    = '{row_q >> 1 == step_q.last_row >> 1, step_q.rounding, below_q, step_q.base_log};
  assign rotation_o = step_q.rotation;
  assign read_row_o = storing_q ? {stored_q, moved_row} : {step_q.accumulator, row_q[0], beat_q};

  always_ff @(posedge clk_i) begin
    if (reading_q) beat_q <= beat_q + 1'b1;
    if (reading_q && beat_q == '1) begin
      row_q <= row_q + 1'b1;
      if (row_q[0]) below_q <= below_q + 6'(step_q.base_log);
    end
    if (ends) reading_q <= 1'b0;
    if (starts) {reading_q, has_next_q, has_key_q, step_q, row_q, below_q} <= {2'b10, next_q.keeps_key, next_q, LogRows'(0), next_q.rounding};
    key_rows_q <= key_rows_q + (LogRows + 2)'(row_arrived_i) + (starts && !has_key_q ? ~(LogRows + 2)'(next_q.last_row) : '0);

    if (takes && operation == Step) begin
      has_next_q         <= 1'b1;
      next_q.accumulator <= slot[LogBatch-1:0];
      next_q.rotation    <= step_i[LogN:0];
      next_q.last_row    <= LogRows'({step_i[StepLevels+:8], 1'b0} - 1'b1);
      next_q.rounding    <= ~(step_i[StepLevels+:6] * step_i[StepBaseLog+:6]);
      next_q.base_log    <= step_i[StepBaseLog+:5];
      next_q.wide        <= step_i[StepWide];
      next_q.keeps_key   <= step_i[StepKeepsKey];
    end
    if (!rst_ni) {has_next_q, has_key_q, reading_q, beat_q, key_rows_q} <= '0;
  end

  // Results. The next step on an accumulator may start once its first polynomial is written, since the second is then
  // written before it is read.
  stream_delay #(.Width($bits(result_t)), .Cycles(ToSum - RamLatency - 1)) u_result (
    .clk_i,
    .rst_ni,
    .data_i({reading_q && row_o.last_row && beat_q == '0, step_q.wide, step_q.accumulator}),
    .data_o(result)
  );

  assign old_row_o = {result_q.accumulator, result_beat_q};
  assign finishes  = sums && sum_row[LogBeats:0] == '1;

  stream_delay #(.Width(RowBits + 1), .Cycles(RamLatency)) u_sums (
    .clk_i, .rst_ni, .data_i({result_q.valid, old_row_o}), .data_o({sums, sum_row})
  );

  always_ff @(posedge clk_i) begin
    if (result_q.valid) result_beat_q <= result_beat_q + 1'b1;
    if (result.valid || result_beat_q == '1) result_q <= result;
    wide_o      <= result_q.wide;
    writes_o    <= sums || takes && operation == Load;
    write_row_o <= sums ? sum_row : {slot[LogBatch:0], moved_row};
    if (sums && sum_row[LogBeats:0] == {1'b0, {LogBeats{1'b1}}}) busy_q[sum_row[RowBits-1-:LogBatch]] <= 1'b0;
    if (starts) busy_q[next_q.accumulator] <= 1'b1;
    under_way_q <= under_way_q + 5'(takes && operation == Step) - 5'(finishes);
    if (!rst_ni) {result_q.valid, result_beat_q, writes_o, busy_q, under_way_q} <= '0;
  end

  // Loads and stores. A store reads a beat only when the one before has been taken, so it needs no queue.
  assign moved_row       = {<<{moved_q}};
  assign captures_o      = fetching_q[ToWords];
  assign stores          = offers_q && m_axis_tready_i;
  assign answers         = finishes || takes && operation == Load && moved_q == '1;
  assign m_axis_tvalid_o = offers_q || answers_q != '0;
  assign m_axis_tlast_o  = !offers_q || moved_q == '1;

  always_ff @(posedge clk_i) begin
    if (stores || takes && operation == Load) moved_q <= moved_q + 1'b1;
    if (stores) {offers_q, storing_q} <= {1'b0, moved_q != '1};
    if (captures_o) offers_q <= 1'b1;
    if (takes && operation == Store) {storing_q, stored_q} <= {1'b1, slot[LogBatch:0]};
    fetching_q <= {fetching_q[ToWords-1:0], takes && operation == Store || stores && moved_q != '1};
    answers_q  <= answers_q + 7'(answers) - 7'(answers_q != '0 && m_axis_tready_i);
    if (!rst_ni) {moved_q, offers_q, storing_q, fetching_q, answers_q} <= '0;
  end

`ifndef SYNTHESIS
  OnlyLoadsStepsAndStores : assert property (@(posedge clk_i) disable iff (!rst_ni) takes |-> operation inside {Load, Step, Store});
  AStepsKeyFitsTheBuffer : assert property (@(posedge clk_i) disable iff (!rst_ni) takes && operation == Step |-> step_i[StepLevels+:8] <= 8'(2 ** (LogRows - 1)));
  ResultsDoNotOverlap : assert property (@(posedge clk_i) disable iff (!rst_ni) result.valid && result_q.valid |-> result_beat_q == '1);
  NoLoadMeetsASum : assert property (@(posedge clk_i) disable iff (!rst_ni) !(sums && loads_o));
`endif
endmodule
