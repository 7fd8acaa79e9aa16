// A model of AMD's HBM controller. It takes time to initialize, stalls at random, interleaves the reads of different
// IDs, and asserts AXI's rules.
package hbm_model_pkg;
  logic [255:0] beats[logic [33:5]];
endpackage

module hbm_port_model
  import hbm_model_pkg::*;
(
  input  logic         ACLK, ARESET_N, initialized,
  input  logic         ARVALID, AWVALID, WVALID, WLAST,
  input  logic [5:0]   ARID,
  input  logic [3:0]   ARLEN, AWLEN,
  input  logic [33:0]  ARADDR, AWADDR,
  input  logic [31:0]  WSTRB,
  input  logic [255:0] WDATA,
  output logic         ARREADY, AWREADY, WREADY, RVALID, RLAST, BVALID,
  output logic [5:0]   RID,
  output logic [255:0] RDATA,
  output logic [31:0]  channels,  // The pseudo-channels that this port has read.
  output logic         busy
);

  localparam int Latency = 40;

  logic [33:5] addresses[64], write_address;
  logic [3:0]  lens[64], write_len;
  logic [63:0] pending;
  logic [15:0] answers;
  logic [5:0]  id;
  logic        open;
  int          dues[64], now;

  assign busy = pending != '0 || open || answers != '0;

  always @(posedge ACLK) begin
    now++;
    RVALID <= 1'b0;
    if (pending != '0) begin
      if ($urandom % 8 == 0) id = 6'($urandom);
      while (!pending[id]) id++;
      if (now >= dues[id]) begin
        {RVALID, RID, RLAST} <= {1'b1, id, lens[id] == '0};
        if (beats.exists(addresses[id]) != 0) RDATA <= beats[addresses[id]];
        else RDATA <= {8{32'hdeadbeef}};
        pending[id] = lens[id] != '0;
        addresses[id]++;
        lens[id]--;
      end
    end
    if (ARVALID && ARREADY) begin
      AnIdHasOneRead : assert (!pending[ARID]);
      {pending[ARID], addresses[ARID], lens[ARID], dues[ARID]} = {1'b1, ARADDR[33:5], ARLEN, now + Latency};
      channels[ARADDR[33:29]] <= 1'b1;
    end

    {BVALID, answers} <= {answers, WVALID && WREADY && WLAST};
    if (WVALID && WREADY) begin
      logic [255:0] beat;
      LastEndsTheBurst : assert (WLAST == (write_len == '0));
      beat = {8{32'hdeadbeef}};
      if (beats.exists(write_address) != 0) beat = beats[write_address];
      for (int i = 0; i < 32; i++) if (WSTRB[i]) beat[8*i+:8] = WDATA[8*i+:8];
      beats[write_address] = beat;
      write_address++;
      write_len--;
      open = !WLAST;
    end
    if (AWVALID && AWREADY) {open, write_address, write_len} = {1'b1, AWADDR[33:5], AWLEN};
    ARREADY <= ARVALID && $urandom % 4 != 0;
    AWREADY <= AWVALID && !open && $urandom % 4 != 0;
    WREADY  <= open && $urandom % 4 != 0;
    if (!ARESET_N) begin
      {pending, open} = '0;
      {RVALID, BVALID, answers, ARREADY, AWREADY, WREADY, channels} <= '0;
    end
  end

  stream_check #(.Bits(44)) u_ar (
    .clk_i(ACLK), .rst_ni(ARESET_N), .tvalid_i(ARVALID), .tready_i(ARREADY), .payload_i({ARID, ARLEN, ARADDR})
  );
  stream_check #(.Bits(38)) u_aw (
    .clk_i(ACLK), .rst_ni(ARESET_N), .tvalid_i(AWVALID), .tready_i(AWREADY), .payload_i({AWLEN, AWADDR})
  );
  stream_check #(.Bits(289)) u_w (
    .clk_i(ACLK), .rst_ni(ARESET_N), .tvalid_i(WVALID), .tready_i(WREADY), .payload_i({WLAST, WSTRB, WDATA})
  );

  NothingStartsBeforeInitialization : assert property (@(posedge ACLK) ARESET_N && (ARVALID || AWVALID) |-> initialized);

endmodule

// It is `hbm_0` on the U55C, and `cl_hbm` on F2. Only the first port of each switch answers.
module `HBM_NAME (
`ifdef HBM_MONITOR
  `include "hbm_monitor_ports.svh"
  ,
`endif
  `include "hbm_ports.svh"
);

  // The board `card` has 14 ports, and these are in their order.
  logic [13:0][31:0] channels;
  logic [13:0]       busy;
  logic [7:0]        age_q;

  always_ff @(posedge APB_0_PCLK) age_q <= APB_0_PRESET_N && APB_1_PRESET_N ? age_q + 8'(!age_q[7]) : '0;

  assign {apb_complete_0, apb_complete_1}           = {age_q >= 8'd32, age_q[7]};
  assign {DRAM_0_STAT_CATTRIP, DRAM_1_STAT_CATTRIP} = '0;

  `define MODEL_PORT(port, index) \
    assign {port``_RRESP, port``_BRESP} = '0; \
    hbm_port_model u_``port ( \
      port``_ACLK, port``_ARESET_N, apb_complete_1, port``_ARVALID, port``_AWVALID, port``_WVALID, port``_WLAST, \
      port``_ARID, port``_ARLEN, port``_AWLEN, port``_ARADDR, port``_AWADDR, port``_WSTRB, port``_WDATA, \
      port``_ARREADY, port``_AWREADY, port``_WREADY, port``_RVALID, port``_RLAST, port``_BVALID, port``_RID, \
      port``_RDATA, channels[index], busy[index] \
    );

  `MODEL_PORT(AXI_00, 0)
  `MODEL_PORT(AXI_04, 1)
  `MODEL_PORT(AXI_08, 2)
  `MODEL_PORT(AXI_12, 3)
  `MODEL_PORT(AXI_16, 4)
  `MODEL_PORT(AXI_20, 5)
  `MODEL_PORT(AXI_24, 6)
  `MODEL_PORT(AXI_28, 7)
  `MODEL_PORT(AXI_01, 8)
  `MODEL_PORT(AXI_05, 9)
  `MODEL_PORT(AXI_09, 10)
  `MODEL_PORT(AXI_13, 11)
  `MODEL_PORT(AXI_17, 12)
  `MODEL_PORT(AXI_21, 13)

endmodule
