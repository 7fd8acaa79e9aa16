// Reads BKNTT, as far ahead as the ports' queues allow, and makes the core's beats of it. It reads the key once between
// resets.
//
// A beat has the same words of several adjacent polynomials: of a row's two columns for stream_core, and of a level's
// four for cmux_core. Each port has a fixed place in the beat, so no crossbar is needed.
(* keep_hierarchy *)
module card_bkntt
  import card_pkg::*;
#(
  parameter bit Streams = 0,
  parameter int Ports   = 4,
  parameter int Words   = 16  // In a beat of the core.
) (
  input  logic                clk_i,
  input  logic                rst_ni,
  input  keys_t               keys_i,
  output logic                valid_o,
  input  logic                ready_i,
  output logic [64*Words-1:0] data_o,
  output read_req_t           axi_o[Ports],
  input  read_rsp_t           axi_i[Ports],
  // As card_source's.
  input  logic                stop_i,
  output logic                quiet_o,
  output logic                failed_o
);
  localparam int LogPolynomials = Streams ? 1 : 2;
  // The ports that share a polynomial, and the beats of memory that each gives to a beat of the core.
  localparam int Sharers = Ports >> LogPolynomials, Gathered = Words / 4 / Ports;
  localparam int Burst = Sharers == 1 ? 16 : Gathered, Stride = Burst * Sharers;

  logic [Ports-1:0] full, quiet, failed;
  logic [28:0]      jump_q;  // From a port's last burst in a polynomial to its first in its next.
  logic [12:0]      beats_q, last_burst_q;
  logic             taken, unused;

  assign valid_o  = &full;
  assign taken    = valid_o && ready_i;
  assign quiet_o  = &quiet;
  assign failed_o = |failed;
  assign unused   = ^keys_i;

  always_ff @(posedge clk_i) begin
    jump_q       <= (29'(beats_q) << LogPolynomials) - 29'(last_burst_q);
    last_burst_q <= beats_q - 13'(Stride);
    beats_q      <= 13'(16'd1 << keys_i.log_n[3:0] >> 2);
  end

  for (genvar port = 0; port < Ports; port++) begin : g_port
    // cmux_core takes a level by column and then by row, where the key has it by row.
    localparam logic [1:0] Polynomial = 2'(Streams ? port / Sharers : port % 2 * 2 + port / 2);

    beat_t                       beat;
    logic [256*Gathered-1:0]     gathered_q;
    logic [28:0]                 address_q, offset_q;
    logic [18:0]                 polynomials_q;
    logic [12:0]                 burst_q;
    logic [$clog2(Gathered):0]   count_q;
    logic                        asked, beat_valid, takes, ends;

    assign full[port] = count_q[$clog2(Gathered)];
    assign takes      = beat_valid && (!full[port] || taken);
    assign ends       = burst_q == last_burst_q;
    assign data_o[256*Gathered*port+:256*Gathered] = gathered_q;

    always_ff @(posedge clk_i) begin
      if (takes) gathered_q <= $bits(gathered_q)'({beat, gathered_q} >> 256);
      count_q <= (taken ? '0 : count_q) + $bits(count_q)'(takes);
      if (asked) begin
        address_q     <= address_q + (ends ? jump_q : 29'(Stride));
        burst_q       <= ends ? '0 : burst_q + 13'(Stride);
        polynomials_q <= polynomials_q - 19'(ends);
      end
      offset_q <= (Polynomial[0] ? 29'(beats_q) : '0) | (Polynomial[1] ? 29'(beats_q) << 1 : '0) | 29'(port % Sharers * Burst);
      if (!rst_ni) begin
        {count_q, burst_q} <= '0;
        address_q          <= keys_i.bkntt[31:3] + offset_q;
        polynomials_q      <= keys_i.bkntt_levels[18:0] << (2 - LogPolynomials);
      end
    end

    card_reader u_reader (
      .clk_i,
      .rst_ni,
      .burst_valid_i(polynomials_q != '0),
      .burst_ready_o(asked),
      .address_i    (64'({address_q, 5'b0})),
      .len_i        (4'(Burst - 1)),
      .valid_o      (beat_valid),
      .takes_i      (takes),
      .data_o       (beat),
      .axi_o        (axi_o[port]),
      .axi_i        (axi_i[port]),
      .stop_i,
      .quiet_o      (quiet[port]),
      .failed_o     (failed[port])
    );
  end
endmodule
