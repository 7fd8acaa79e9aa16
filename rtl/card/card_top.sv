// The whole drive, free of any vendor's blocks. In drive mode it is an NVMe controller, and in offload mode a host
// drives its engine. docs/internals/card.md describes both.
//
// All six clocks are one and the same. A simulator may skip an edge of one whose bit of `clocks_wanted_o` is low, since
// that edge would change nothing.
module card_top
  import card_pkg::*;
#(
  // The core is stream_core, whose LogN is MaxLogN. With a Width of 0 it is cmux_core.
  parameter int    Butterflies     = 32,
  parameter int    MaxLogN         = 14,
  parameter int    Width           = 0,
  parameter int    Batch           = 1,
  parameter int    Radix           = 64,
  parameter int    MaxLevels       = 8,
  parameter int    Ports           = 4,   // For each of the two keys.
  parameter int    LogSilence      = 24,  // It faults after 2^LogSilence cycles in which it waits and no port answers.
  parameter string EngineImage     = "engine.hex",
  parameter string ControllerImage = "controller.hex"
) (
  input  logic       clk_i,
  input  logic       engine_clk_i,
  input  logic       controller_clk_i,
  input  logic       unit_clk_i,
  input  logic       core_clk_i,
  input  logic       dma_clk_i,
  output logic [4:0] clocks_wanted_o,  // From the engine's in bit 0 to the DMAs'.
  input  logic       rst_ni,           // Synchronous, and at least 8 cycles long.
  input  logic       drive_mode_i,     // A constant.

  input  bar_req_t   bar_i,
  output bar_rsp_t   bar_o,
  output interrupt_t interrupt_o,
  input  logic       interrupt_ready_i,

  // From PCI's configuration space. While Bus Master Enable is clear, the shell answers the host's ports with errors.
  input  logic       bus_master_i,
  input  logic       msix_enabled_i,         // And the function is not masked.
  input  logic       function_reset_i,       // One cycle. It keeps the namespace and the engine's registers in drive mode.
  output logic       function_reset_done_o,  // One cycle, after which the card starts no more DMA.

  output read_req_t  host_read_o,
  input  read_rsp_t  host_read_i,
  output write_req_t host_write_o,
  input  write_rsp_t host_write_i,

  output read_req_t  memory_read_o [read_ports(Ports)],
  input  read_rsp_t  memory_read_i [read_ports(Ports)],
  output write_req_t memory_write_o[WritePorts],
  input  write_rsp_t memory_write_i[WritePorts]
);

  // The processors, which also number their memory ports, and the first ports of the other blocks.
  localparam int Engine = 0, Controller = 1, Linear = 2, Samples = 3, Operand = 5, Bkntt = 6, Ksk = Bkntt + Ports;

  access_t             bar_access, drive_access, accesses[2], mailbox_accesses[2];
  fault_e              fault_q;
  interrupt_t          msix_interrupt;
  linear_t             linear;
  keys_t               keys;
  bootstrap_t          bootstrap;
  lane_t               ended_last_lane;
  read_req_t           host_reads[2], linear_reads[2], sample_reads[2], bkntt_reads[Ports], ksk_reads[Ports];
  read_rsp_t           bkntt_answers[Ports], ksk_answers[Ports];
  write_req_t          host_writes[2], sample_writes[2];
  logic [31:0]         mailbox_answers[2], answers[2], halt_addresses[2], fault_address_q;
  logic [31:0]         unit_answer, nvme_answer, nvme_host_answer, msix_answer;
  logic [LogSilence:0] silence_q;
  logic [1:0]          resets, wakes, ringing, halted, moving, quiet, dmas_wanted, units_quiet, units_failed;
  logic                engine_rst_n, restarting, restarted_q, nvme_wake, nvme_reset_done, notifies_q, notified_q, heard;
  logic                unit_busy, unit_ended, unit_rst_n, unit_stop, linear_running, linear_done, push, flush, ended, stepped;
  logic                unit_working, core_clock_wanted, resetting_q, unused;

  card_bar u_bar (
    .clk_i,
    .rst_ni,
    .bar_i,
    .bar_o,
    .access_o(bar_access),
    .answer_i(drive_mode_i ? nvme_host_answer | msix_answer : mailbox_answers[1])
  );

  assign drive_access     = drive_mode_i ? bar_access : '0;
  assign mailbox_accesses = '{accesses[Engine], drive_mode_i ? accesses[Controller] : bar_access};
  assign answers          = '{mailbox_answers[0] | unit_answer, mailbox_answers[1] | nvme_answer};
  assign resets           = {rst_ni && drive_mode_i, engine_rst_n};
  assign wakes            = {ringing[1] || nvme_wake, ringing[0] || unit_ended};
  assign unused           = quiet[Controller];

  for (genvar p = 0; p < 2; p++) begin : g_processor
    read_req_t  reads[2];
    write_req_t writes[2];
    logic       clock_wanted, dma_clock_wanted, exists;

    card_processor #(.Image(p == Engine ? EngineImage : ControllerImage)) u_processor (
      .clk_i         (p == Engine ? engine_clk_i : controller_clk_i),
      .rst_ni        (resets[p]),
      .clock_wanted_o(clock_wanted),
      .dma_clk_i,
      .dma_clock_wanted_o(dma_clock_wanted),
      .access_o      (accesses[p]),
      .answer_i      (answers[p]),
      .wake_i        (wakes[p]),
      .halted_o      (halted[p]),
      .halt_address_o(halt_addresses[p]),
      .read_o        (reads),
      .read_i        ('{memory_read_i[p], host_read_i}),
      .write_o       (writes),
      .write_i       ('{memory_write_i[p], host_write_i}),
      .moving_o      (moving[p]),
      .stop_i        (p == Engine && restarting),
      .quiet_o       (quiet[p])
    );

    assign memory_read_o[p]   = reads[0];
    assign memory_write_o[p]  = writes[0];
    assign host_reads[p]      = reads[1];
    assign host_writes[p]     = writes[1];
    assign exists             = p == Engine || drive_mode_i || !rst_ni;
    assign clocks_wanted_o[p] = clock_wanted && exists;
    assign dmas_wanted[p]     = dma_clock_wanted && exists;
  end

  // Only one processor ever reaches the host.
  assign host_read_o  = host_reads[drive_mode_i];
  assign host_write_o = host_writes[drive_mode_i];

  card_mailbox u_mailbox (
    .clk_i,
    .rst_ni,
    .access_i       (mailbox_accesses),
    .answer_o       (mailbox_answers),
    .ringing_o      (ringing),
    .stepped_i      (stepped && unit_busy),
    .heard_i        (heard),
    .fault_i        (fault_q),
    .fault_address_i(fault_address_q),
    .restart_i      (function_reset_i && !drive_mode_i),
    .restarting_o   (restarting),
    .quiet_i        (quiet[Engine] && !unit_busy),
    .engine_rst_no  (engine_rst_n)
  );

  card_nvme_registers u_nvme_registers (
    .clk_i,
    .rst_ni,
    .host_i               (drive_access),
    .host_answer_o        (nvme_host_answer),
    .firmware_i           (accesses[Controller]),
    .firmware_answer_o    (nvme_answer),
    .wake_o               (nvme_wake),
    .bus_master_i,
    .function_reset_i,
    .function_reset_done_o(nvme_reset_done),
    .fault_i              (fault_q),
    .fault_address_i      (fault_address_q)
  );

  card_msix u_msix (
    .clk_i,
    .rst_ni,
    .function_reset_i,
    .enabled_i    (msix_enabled_i && bus_master_i),
    .host_i       (drive_access),
    .host_answer_o(msix_answer),
    .firmware_i   (accesses[Controller]),
    .interrupt_o  (msix_interrupt),
    .interrupt_ready_i
  );

  card_unit_control u_unit_control (
    .clk_i,
    .rst_ni           (engine_rst_n),
    .access_i         (accesses[Engine]),
    .answer_o         (unit_answer),
    .cancel_i         (restarting),
    .busy_o           (unit_busy),
    .wake_o           (unit_ended),
    .stop_o           (unit_stop),
    .quiet_i          (&units_quiet),
    .failed_i         (|units_failed),
    .linear_o         (linear),
    .linear_running_o (linear_running),
    .linear_done_i    (linear_done),
    .unit_rst_no      (unit_rst_n),
    .keys_o           (keys),
    .push_o           (push),
    .bootstrap_o      (bootstrap),
    .flush_o          (flush),
    .ended_i          (ended),
    .ended_last_lane_i(ended_last_lane),
    .stepping_i       (core_clock_wanted)
  );

  card_linear u_linear (
    .clk_i   (unit_clk_i),
    .rst_ni  (linear_running),
    .job_i   (linear),
    .done_o  (linear_done),
    .read_o  (linear_reads),
    .read_i  ('{memory_read_i[Linear], memory_read_i[Operand]}),
    .write_o (memory_write_o[Linear]),
    .write_i (memory_write_i[Linear]),
    .stop_i  (unit_stop),
    .quiet_o (units_quiet[0]),
    .failed_o(units_failed[0])
  );

  card_unit #(
    .Butterflies(Butterflies),
    .MaxLogN    (MaxLogN),
    .Width      (Width),
    .Batch      (Batch),
    .Radix      (Radix),
    .MaxLevels  (MaxLevels),
    .Ports      (Ports)
  ) u_unit (
    .clk_i              (unit_clk_i),
    .core_clk_i,
    .core_clock_wanted_o(core_clock_wanted),
    .rst_ni             (unit_rst_n),
    .keys_i             (keys),
    .push_i             (push),
    .bootstrap_i        (bootstrap),
    .flush_i            (flush),
    .ended_o            (ended),
    .ended_last_lane_o  (ended_last_lane),
    .stepped_o          (stepped),
    .working_o          (unit_working),
    .read_o             (sample_reads),
    .read_i             ('{memory_read_i[Samples], memory_read_i[Samples+1]}),
    .write_o            (sample_writes),
    .write_i            ('{memory_write_i[Samples], memory_write_i[Samples+1]}),
    .bkntt_o            (bkntt_reads),
    .bkntt_i            (bkntt_answers),
    .ksk_o              (ksk_reads),
    .ksk_i              (ksk_answers),
    .stop_i             (unit_stop || !unit_rst_n),  // Its stages' resets follow a cycle later.
    .quiet_o            (units_quiet[1]),
    .failed_o           (units_failed[1])
  );

  for (genvar i = 0; i < 2; i++) begin : g_sample_port
    assign memory_read_o[i == 0 ? Linear : Operand] = linear_reads[i];
    assign memory_read_o[Samples+i]                 = sample_reads[i];
    assign memory_write_o[Samples+i]                = sample_writes[i];
  end

  for (genvar i = 0; i < Ports; i++) begin : g_key_port
    assign memory_read_o[Bkntt+i] = bkntt_reads[i];
    assign memory_read_o[Ksk+i]   = ksk_reads[i];
    assign bkntt_answers[i]       = memory_read_i[Bkntt+i];
    assign ksk_answers[i]         = memory_read_i[Ksk+i];
  end

  assign clocks_wanted_o[4:2]  = {|dmas_wanted, core_clock_wanted, unit_busy} | {3{!engine_rst_n}};
  assign interrupt_o           = drive_mode_i ? msix_interrupt : '{notifies_q, '0, '0, '0};
  assign function_reset_done_o = drive_mode_i ? nvme_reset_done : restarted_q;

  always_comb begin
    heard = host_read_i.rvalid || host_write_i.bvalid;
    for (int port = 0; port < read_ports(Ports); port++) heard |= memory_read_i[port].rvalid;
    for (int port = 0; port < WritePorts; port++) heard |= memory_write_i[port].bvalid;
  end

  always_ff @(posedge clk_i) begin
    silence_q <= heard || moving == '0 && !linear_running && !unit_working ? '0 : silence_q + 1'b1;
    if (fault_q == NoFault) begin
      if (silence_q[LogSilence]) fault_q <= Silence;
      if (halted[Engine]) fault_q <= EngineHalted;
      if (halted[Controller]) fault_q <= ControllerHalted;
      fault_address_q <= halted == '0 ? '0 : halt_addresses[halted[Controller]];
    end

    // In offload mode, the host gets an interrupt when it has a bell or a fault to read.
    notified_q <= ringing[1] || fault_q != NoFault;
    notifies_q <= notifies_q && !interrupt_ready_i || !notified_q && (ringing[1] || fault_q != NoFault);
    resetting_q <= function_reset_i || resetting_q && restarting;
    restarted_q <= resetting_q && !restarting;
    if (!engine_rst_n) begin
      fault_q   <= NoFault;
      silence_q <= '0;
    end
    if (!rst_ni) {notifies_q, notified_q, resetting_q, restarted_q} <= '0;
  end

endmodule
