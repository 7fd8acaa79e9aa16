// The example core, with another fault for each size from N = 32 up.
module faulty_core (
  input  logic        clk_i,
  input  logic        rst_ni,
  input  logic        s_axis_tvalid_i,
  output logic        s_axis_tready_o,
  input  logic [63:0] s_axis_tdata_i,
  input  logic [4:0]  s_axis_tuser_i,
  output logic        m_axis_tvalid_o,
  input  logic        m_axis_tready_i,
  output logic [63:0] m_axis_tdata_o,
  output logic        m_axis_tlast_o,
  input  logic        twiddle_valid_i,
  output logic        twiddle_ready_o,
  output logic [31:0] twiddle_exponents_o,
  input  logic [63:0] twiddle_data_i,
  input  logic [3:0]  ring_log_n_i,
  input  logic [63:0] ring_modulus_i,
  input  logic [63:0] ring_montgomery_i
);

  logic        valid, ready, hidden, stalled_q, slowed_q;
  logic [15:0] beat_q;
  logic [63:0] data;

  iterative_ntt u_core (
    .*,
    .s_axis_tvalid_i(s_axis_tvalid_i && !slowed_q),
    .s_axis_tready_o(ready),
    .m_axis_tvalid_o(valid),
    .m_axis_tready_i(m_axis_tready_i && !hidden),
    .m_axis_tdata_o (data)
  );

  assign s_axis_tready_o = ready && !slowed_q;
  assign hidden          = ring_log_n_i == 4'd6 && stalled_q || ring_log_n_i == 4'd7 && beat_q == 16'd3;
  assign m_axis_tvalid_o = valid && !hidden;
  assign m_axis_tlast_o  = beat_q == core_pkg::ones(ring_log_n_i) && ring_log_n_i != 4'd8;
  assign m_axis_tdata_o  = data ^ 64'(ring_log_n_i == 4'd5 && beat_q == 16'd21 ||
      ring_log_n_i == 4'd11 && beat_q == 16'd9);

  always_ff @(posedge clk_i) begin
    stalled_q <= m_axis_tvalid_o && !m_axis_tready_i;
    slowed_q  <= ring_log_n_i == 4'd10 && s_axis_tvalid_i && s_axis_tready_o && s_axis_tdata_i[0];
    if (m_axis_tvalid_o && m_axis_tready_i) beat_q <= (beat_q + 1'b1) & core_pkg::ones(ring_log_n_i);
    if (!rst_ni) {stalled_q, slowed_q, beat_q} <= '0;
    if (rst_ni && valid && ring_log_n_i == 4'd9) $finish;
  end

endmodule
