// Reads ranges of dwords over AXI. Each range comes out as a stream that starts in dword 0 of a beat, and takes one
// cycle more than it has beats. The rest of its last beat is arbitrary.
(* keep_hierarchy *)
module card_source
  import card_pkg::*;
#(
  parameter int AddressBits = 32
) (
  input  logic                   clk_i,
  input  logic                   rst_ni,

  input  logic                   range_valid_i,
  output logic                   range_ready_o,
  input  logic [AddressBits-1:0] address_i,
  input  dwords_t                dwords_i,  // Not 0.

  output logic                   valid_o,
  input  logic                   ready_i,
  output beat_t                  data_o,
  output logic                   last_o,

  output read_req_t              axi_o,
  input  read_rsp_t              axi_i,

  input  logic                   stop_i,   // No further burst starts.
  output logic                   quiet_o,  // No burst is under way, so a reset leaves the slave in order.
  output logic                   failed_o  // Until the next reset.
);

  // What the shifter must know of a range.
  typedef struct packed {
    logic [2:0]  offset;
    logic        spills;  // Whether it lies in one more beat of memory than it fills.
    logic [17:0] len;
  } range_t;

  range_t      range, next_range, range_q;
  dwords_t     last_dword;
  beat_t       beat, held_q;
  logic [63:0] burst_address;
  logic [3:0]  burst_len;
  logic        bursts_ready, ranges_ready, accept, burst_valid, issue;
  logic        next_valid, beat_valid, active_q, ends_q, starts, needs_beat, emits, takes;

  assign last_dword    = dwords_i - 1'b1;
  assign range         = '{address_i[2:0], last_dword[2:0] > ~address_i[2:0], last_dword[20:3]};
  assign range_ready_o = bursts_ready && ranges_ready;
  assign accept        = range_valid_i && range_ready_o;

  card_bursts #(.AddressBits(AddressBits)) u_bursts (
    .clk_i,
    .rst_ni,
    .valid_i  (accept),
    .ready_o  (bursts_ready),
    .address_i,
    .dwords_i,
    .valid_o  (burst_valid),
    .ready_i  (issue),
    .address_o(burst_address),
    .len_o    (burst_len)
  );

  card_fifo #(.Width($bits(range_t)), .LogDepth(5)) u_ranges (
    .clk_i,
    .rst_ni,
    .valid_i(accept),
    .ready_o(ranges_ready),
    .data_i (range),
    .valid_o(next_valid),
    .ready_i(starts),
    .data_o (next_range)
  );

  card_reader u_reader (
    .clk_i,
    .rst_ni,
    .burst_valid_i(burst_valid),
    .burst_ready_o(issue),
    .address_i    (burst_address),
    .len_i        (burst_len),
    .valid_o      (beat_valid),
    .takes_i      (takes),
    .data_o       (beat),
    .axi_o,
    .axi_i,
    .stop_i,
    .quiet_o,
    .failed_o
  );

  // A range's first beat is only held. Each output then joins the held beat to the next.
  assign starts     = !active_q && next_valid && beat_valid;
  assign needs_beat = !ends_q || range_q.spills;
  assign emits      = active_q && (!valid_o || ready_i) && (beat_valid || !needs_beat);
  assign takes      = starts || emits && needs_beat;

  always_ff @(posedge clk_i) begin
    if (ready_i) valid_o <= 1'b0;
    if (emits) begin
      valid_o     <= 1'b1;
      data_o      <= 256'({beat, held_q} >> {range_q.offset, 5'b0});
      last_o      <= ends_q;
      active_q    <= !ends_q;
      ends_q      <= range_q.len == 18'd1;
      range_q.len <= range_q.len - 1'b1;
    end
    if (starts) begin
      active_q <= 1'b1;
      ends_q   <= next_range.len == '0;
      range_q  <= next_range;
    end
    if (takes) held_q <= beat;
    if (!rst_ni) {valid_o, active_q} <= '0;
  end

  stream_check #(.Bits(257)) u_output_check (
    .clk_i, .rst_ni, .tvalid_i(valid_o), .tready_i(ready_i), .payload_i({last_o, data_o})
  );
endmodule
