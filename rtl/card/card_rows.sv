// Reads KSK, with the rows of one mask word on each port, as far ahead as the ports' queues allow. It reads the key once
// between resets, and `keys_i` must be steady for Ports cycles before it leaves reset.
(* keep_hierarchy *)
module card_rows
  import card_pkg::*;
#(
  parameter int Ports = 4
) (
  input  logic              clk_i,
  input  logic              rst_ni,
  input  keys_t             keys_i,
  output logic              valid_o,
  input  logic              ready_i,
  output beat_t [Ports-1:0] data_o,
  output logic              last_o,  // Of a row.
  output read_req_t         axi_o[Ports],
  input  read_rsp_t         axi_i[Ports],
  // As card_source's.
  input  logic              stop_i,
  output logic              quiet_o,
  output logic              failed_o
);
  beat_t [Ports-1:0] beats;
  logic  [Ports-1:0] asking_q, accepts, valid, last, quiet, failed;
  logic  [31:0]      offset_q, next_group_q;
  logic  [15:0]      groups_q;
  logic  [7:0]       levels_q;
  logic              advance, takes, unused;

  assign advance  = groups_q != '0 && asking_q == '0;
  assign quiet_o  = &quiet;
  assign failed_o = |failed;
  assign unused   = ^{keys_i, last[Ports-1:1]};

  always_ff @(posedge clk_i) begin
    asking_q <= advance ? '1 : asking_q & ~accepts;
    if (advance && levels_q != 8'd1) {offset_q, levels_q} <= {offset_q + 32'(keys_i.row_dwords), levels_q - 1'b1};
    if (advance && levels_q == 8'd1) begin
      offset_q     <= next_group_q;
      next_group_q <= next_group_q + (keys_i.word_stride << $clog2(Ports));
      groups_q     <= groups_q - 1'b1;
      levels_q     <= keys_i.ks_levels;
    end
    if (!rst_ni) begin
      {asking_q, offset_q} <= '0;
      next_group_q         <= keys_i.word_stride << $clog2(Ports);
      groups_q             <= 16'd1 << keys_i.log_n[3:0] >> $clog2(Ports);
      levels_q             <= keys_i.ks_levels;
    end
  end

  for (genvar port = 0; port < Ports; port++) begin : g_port
    logic [31:0] first_q, address_q;

    if (port == 0) begin : g_first
      always_ff @(posedge clk_i) first_q <= keys_i.ksk;
    end else begin : g_next
      always_ff @(posedge clk_i) first_q <= g_port[port-1].first_q + keys_i.word_stride;
    end

    always_ff @(posedge clk_i) if (advance) address_q <= first_q + offset_q;

    card_source u_source (
      .clk_i,
      .rst_ni,
      .range_valid_i(asking_q[port]),
      .range_ready_o(accepts[port]),
      .address_i    (address_q),
      .dwords_i     (21'(keys_i.row_dwords)),
      .valid_o      (valid[port]),
      .ready_i      (takes),
      .data_o       (beats[port]),
      .last_o       (last[port]),
      .axi_o        (axi_o[port]),
      .axi_i        (axi_i[port]),
      .stop_i,
      .quiet_o      (quiet[port]),
      .failed_o     (failed[port])
    );
  end

  card_join #(.Streams(Ports), .Width(256)) u_join (
    .clk_i,
    .rst_ni,
    .valid_i(valid),
    .ready_o(takes),
    .data_i (beats),
    .last_i (last[0]),
    .valid_o,
    .ready_i,
    .data_o,
    .last_o
  );

`ifndef SYNTHESIS
  RowsEndTogether : assert property (@(posedge clk_i) disable iff (!rst_ni) takes |-> last == '0 || last == '1);
`endif
endmodule
