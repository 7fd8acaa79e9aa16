// Follows each buffer from loading through its passes to unloading. The cores take the oldest polynomial whose
// last pass has been written back, so two polynomials hide each other's latency.
module poseidon_schedule #(
  parameter int Degree   = 3,
  parameter int LogLanes = 7,
  parameter int Buffers  = 3   // 2 to 4.
) (
  input  logic        clk_i,
  input  logic        rst_ni,
  input  logic        enable_i,
  input  logic        inverse_i,
  input  logic [3:0]  log_n_i,

  output logic [1:0]  load_buffer_o,
  output logic        can_load_o,
  input  logic        loaded_i,
  input  logic [4:0]  load_slot_i,

  output logic        valid_o,
  output logic [1:0]  buffer_o,
  output logic [4:0]  slot_o,
  output logic [3:0]  top_o,  // The pass works on the Degree bits below this one...
  output logic [1:0]  skipped_o,  // ...but for this many of the lowest.
  output logic [15:0] step_o,
  output logic        last_o,
  input  logic        written_i,
  input  logic [1:0]  written_buffer_i,

  output logic [1:0]  unload_buffer_o,
  output logic        can_unload_o,
  input  logic        unloaded_i
);

  function automatic logic [1:0] after(input logic [1:0] buffer);
    after = buffer == 2'(Buffers - 1) ? 2'd0 : buffer + 2'd1;
  endfunction

  logic [3:0] free_q, ready_q, done_q;
  logic [1:0] chosen, candidate, spare;
  logic       found;
  logic [3:0] top, next_top;

  (* mem2reg *) logic [3:0] top_q[4];  // Of the next pass, or 0 after the last.
  (* mem2reg *) logic [4:0] slot_q[4];

  // The pass on the top bits takes up the stages that whole passes leave over.
  always_comb begin
    spare = '0;
    for (int n = 1; n < 16; n++) if (log_n_i == 4'(n)) spare = 2'((Degree - n % Degree) % Degree);
  end

  always_comb begin
    {found, chosen} = '0;
    candidate = unload_buffer_o;
    for (int i = 0; i < Buffers; i++) begin
      if (!found && ready_q[candidate]) {found, chosen} = {1'b1, candidate};
      candidate = after(candidate);
    end
  end

  assign top = top_q[chosen];

  always_comb begin
    if (!inverse_i) next_top = top - 4'(Degree) + (top == log_n_i ? 4'(spare) : '0);
    else if (top == log_n_i) next_top = '0;
    else next_top = log_n_i - top < 4'(Degree) ? log_n_i : top + 4'(Degree);
  end

  assign can_load_o   = free_q[load_buffer_o];
  assign can_unload_o = done_q[unload_buffer_o];
  assign last_o       = step_o == core_pkg::ones(log_n_i - 4'(LogLanes));

  always_ff @(posedge clk_i) begin
    if (enable_i) begin
      if (loaded_i) begin
        free_q[load_buffer_o]  <= 1'b0;
        ready_q[load_buffer_o] <= 1'b1;
        top_q[load_buffer_o]   <= inverse_i ? 4'(Degree) : log_n_i;
        slot_q[load_buffer_o]  <= load_slot_i;
        load_buffer_o          <= after(load_buffer_o);
      end
      step_o <= step_o + 1'b1;
      if (!valid_o || last_o) begin
        {valid_o, buffer_o, slot_o, top_o, step_o} <= {found, chosen, slot_q[chosen], top, 16'b0};
        skipped_o <= top == log_n_i ? spare : '0;
        if (found) begin
          ready_q[chosen] <= 1'b0;
          top_q[chosen]   <= next_top;
        end
      end
      if (written_i && top_q[written_buffer_i] == '0) done_q[written_buffer_i] <= 1'b1;
      if (written_i && top_q[written_buffer_i] != '0) ready_q[written_buffer_i] <= 1'b1;
      if (unloaded_i) begin
        done_q[unload_buffer_o] <= 1'b0;
        free_q[unload_buffer_o] <= 1'b1;
        unload_buffer_o         <= after(unload_buffer_o);
      end
    end
    if (!rst_ni) begin
      {free_q, ready_q, done_q}                 <= {4'hf, 8'b0};
      {valid_o, load_buffer_o, unload_buffer_o} <= '0;
    end
  end

endmodule
