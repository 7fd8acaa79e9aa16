// A RISC-V core with its firmware, its RAM and its DMA. The card has one for the engine and one for the NVMe controller.
//
// The core takes no interrupts. A read of the register that starts the DMA, or of the one that waits for `wake_i`, is
// simply not answered until that has happened.
(* keep_hierarchy *)
module card_processor
  import card_pkg::*;
#(
  parameter int    LogRamBytes = 22,
  parameter string Image       = ""
) (
  input  logic        clk_i,
  input  logic        rst_ni,
  output logic        clock_wanted_o,
  input  logic        dma_clk_i,
  output logic        dma_clock_wanted_o,

  output access_t     access_o,
  input  logic [31:0] answer_i,
  input  logic        wake_i,
  output logic        halted_o,  // By a trap, or by an access to an address that nothing has.
  output logic [31:0] halt_address_o,

  // Memory's, and then the host's.
  output read_req_t   read_o [2],
  input  read_rsp_t   read_i [2],
  output write_req_t  write_o[2],
  input  write_rsp_t  write_i[2],
  output logic        moving_o,

  input  logic        stop_i,
  output logic        quiet_o
);

  localparam int LogRomBytes = 18;
  localparam logic [31:0] RamStart = 32'h1000_0000;
  localparam logic [13:0] Checksum = 'h18, Run = 'h1c, Wait = 'h20, Halt = 'h24;

  logic [29:0] fetch_address, data_address;
  logic [31:0] write_data, answer_q, checksum;
  logic [3:0]  strobes;
  logic [2:0]  fetch_cycle, data_cycle;
  logic        fetches, accesses, writes, in_rom, in_ram, in_registers, fetch_starts, starts, dma_failed, unused;
  logic        fetch_line_q, data_line_q, fetch_asked_q, fetch_busy_q, data_busy_q, answered_q, runs_q, waits_q;
  logic [1:0]  asked_q;
  logic [5:0]  drowsy_q;
  beat_t       rom_lines[2], ram_line;
  read_req_t   reads[1:3];
  read_rsp_t   read_answers[1:3];
  write_req_t  dma_writes[1:3];
  write_rsp_t  write_answers[1:3];

  /* verilator lint_off PINMISSING */
  VexRiscv u_core (
    .clk                   (clk_i),
    .reset                 (!rst_ni),
    .externalResetVector   (32'b0),
    .timerInterrupt        (1'b0),
    .softwareInterrupt     (1'b0),
    .externalInterruptArray(32'b0),
    .iBusWishbone_STB      (fetches),
    .iBusWishbone_ADR      (fetch_address),
    .iBusWishbone_CTI      (fetch_cycle),
    .iBusWishbone_ACK      (fetch_line_q),
    .iBusWishbone_DAT_MISO (rom_lines[0][32*fetch_address[2:0]+:32]),
    .iBusWishbone_ERR      (1'b0),
    .dBusWishbone_STB      (accesses),
    .dBusWishbone_WE       (writes),
    .dBusWishbone_ADR      (data_address),
    .dBusWishbone_CTI      (data_cycle),
    .dBusWishbone_SEL      (strobes),
    .dBusWishbone_DAT_MOSI (write_data),
    .dBusWishbone_ACK      (data_line_q || answered_q || accesses && writes && !halted_o),
    .dBusWishbone_DAT_MISO (data_address[29] ? answer_q : data_address[26] ? ram_line[32*data_address[2:0]+:32]
                                                                           : rom_lines[1][32*data_address[2:0]+:32]),
    .dBusWishbone_ERR      (1'b0)
  );
  /* verilator lint_on PINMISSING */

  // The caches read whole lines from the ROM and the RAM, and write single words through.
  assign in_rom       = data_address[29:LogRomBytes-2] == '0 && !writes;
  assign in_ram       = data_address[29:LogRamBytes-2] == RamStart[31:LogRamBytes];
  assign in_registers = data_address[29:12] == 18'h2_0000;
  assign fetch_starts = fetches && !fetch_busy_q;
  assign starts       = accesses && !data_busy_q && !halted_o;
  assign unused       = ^fetch_address[29:LogRomBytes-2];

  always_ff @(posedge clk_i) begin
    if (fetch_asked_q) fetch_line_q <= 1'b1;
    if (fetch_starts) fetch_busy_q <= 1'b1;
    if (fetch_line_q && fetch_cycle == '1) {fetch_line_q, fetch_busy_q} <= '0;
    fetch_asked_q <= fetch_starts;

    if (starts && !writes) data_busy_q <= 1'b1;
    if (asked_q[1] && !data_address[29]) data_line_q <= 1'b1;
    if (data_line_q && data_cycle == '1 || answered_q) {data_line_q, data_busy_q} <= '0;
    asked_q <= {asked_q[0], starts && !writes};

    access_o   <= '{starts && in_registers && !writes, starts && in_registers && writes, {data_address[11:0], 2'b0}, write_data};
    answered_q <= 1'b0;
    if (access_o.read) {runs_q, waits_q} <= {access_o.address == Run, access_o.address == Wait};
    if (asked_q[1] && data_address[29] && !runs_q && !waits_q || runs_q && !moving_o || waits_q && wake_i) begin
      {answered_q, runs_q, waits_q} <= 3'b100;
      answer_q <= runs_q ? 32'(dma_failed) : access_o.address == Checksum ? checksum : answer_i;
    end

    if (access_o.write && access_o.address == Halt) {halted_o, halt_address_o} <= {1'b1, access_o.data};
    if (starts && !in_rom && !in_ram && !in_registers) {halted_o, halt_address_o} <= {1'b1, data_address, 2'b0};

    // The core's pipeline and its instruction cache come to rest some cycles after it begins to wait.
    drowsy_q <= (waits_q || halted_o) && !fetches ? drowsy_q + 6'(!drowsy_q[5]) : '0;
    if (!rst_ni) begin
      {fetch_line_q, fetch_busy_q, fetch_asked_q, data_line_q, data_busy_q, asked_q} <= '0;
      {access_o.read, access_o.write, answered_q, runs_q, waits_q, halted_o, drowsy_q} <= '0;
    end
  end

  assign clock_wanted_o = !rst_ni || !drowsy_q[5] || (waits_q ? wake_i : !halted_o);

  card_rom #(.LogBytes(LogRomBytes), .Image(Image)) u_rom (
    .clk_i,
    .read_i   ('{fetch_starts, starts && !writes}),
    .address_i('{fetch_address[LogRomBytes-3:3], data_address[LogRomBytes-3:3]}),
    .line_o   (rom_lines)
  );

  card_ram #(.LogBytes(LogRamBytes)) u_ram (
    .clk_i,
    .rst_ni,
    .read_i     (starts && in_ram && !writes),
    .write_i    (starts && in_ram && writes),
    .address_i  (data_address[LogRamBytes-3:0]),
    .strobes_i  (strobes),
    .data_i     (write_data),
    .line_o     (ram_line),
    .dma_read_i (reads[Local]),
    .dma_read_o (read_answers[Local]),
    .dma_write_i(dma_writes[Local]),
    .dma_write_o(write_answers[Local])
  );

  card_dma u_dma (
    .clk_i,
    .path_clk_i         (dma_clk_i),
    .path_clock_wanted_o(dma_clock_wanted_o),
    .rst_ni,
    .access_i           (access_o),
    .checksum_o         (checksum),
    .start_i            (access_o.read && access_o.address == Run),
    .busy_o             (moving_o),
    .failed_o           (dma_failed),
    .read_o             (reads),
    .read_i             (read_answers),
    .write_o            (dma_writes),
    .write_i            (write_answers),
    .stop_i,
    .quiet_o
  );

  for (genvar port = 0; port < 2; port++) begin : g_port
    assign read_o[port]          = reads[port+1];
    assign write_o[port]         = dma_writes[port+1];
    assign read_answers[port+1]  = read_i[port];
    assign write_answers[port+1] = write_i[port];
  end

`ifndef SYNTHESIS
  TheCoreWaitsForItsDma : assert property (@(posedge clk_i) disable iff (!rst_ni) moving_o |-> !starts);
  OneAnswerAtATime : assert property (@(posedge clk_i) disable iff (!rst_ni) !(answered_q && data_line_q));
  OnlyARequestIsAnswered : assert property (@(posedge clk_i) disable iff (!rst_ni) answered_q || data_line_q |-> accesses);
`endif

endmodule
