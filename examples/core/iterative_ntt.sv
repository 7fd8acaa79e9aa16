// About the smallest core that keeps the contract: one RAM, and one butterfly at a time, for any NTT prime.
// block_ram and the arithmetic come from torusdrive's library.
module iterative_ntt #(
  parameter int MaxLogN = 11
) (
  input  logic        clk_i,
  input  logic        rst_ni,

  input  logic        s_axis_tvalid_i,
  output logic        s_axis_tready_o,
  input  logic [63:0] s_axis_tdata_i,
  input  logic [4:0]  s_axis_tuser_i,

  output logic        m_axis_tvalid_o,
  input  logic        m_axis_tready_i,
  output logic [63:0] m_axis_tdata_o,

  input  logic        twiddle_valid_i,
  output logic        twiddle_ready_o,
  output logic [31:0] twiddle_exponents_o,
  input  logic [63:0] twiddle_data_i,

  input  logic [63:0] ring_modulus_i,
  input  logic [63:0] ring_montgomery_i
);

  typedef enum logic [2:0] {Load, ReadA, ReadB, Multiply, WriteA, WriteB, Fetch, Send} state_e;

  state_e      state_q;
  logic        inverse_q, last_word, last_butterfly, last_stage;
  logic [2:0]  cycle_q;
  logic [3:0]  log_n_q, stage_q, span_bit;
  logic [15:0] count_q, low_bits, index_a, index_b, root;
  logic [63:0] a_q, twiddle_q, word, right, sum, diff, product;

  // A butterfly joins two words that differ in span_bit. Forward is Cooley-Tukey, and inverse Gentleman-Sande.
  assign span_bit = inverse_q ? stage_q : log_n_q - 4'd1 - stage_q;
  assign low_bits = count_q & core_pkg::ones(span_bit);
  assign index_a  = (count_q ^ low_bits) << 1 | low_bits;
  assign index_b  = index_a | 16'd1 << span_bit;
  assign root     = core_pkg::reverse((16'd1 << (log_n_q - 4'd1) | count_q) >> span_bit, log_n_q);

  assign last_word      = count_q != '0 && count_q == core_pkg::ones(log_n_q);
  assign last_butterfly = count_q == core_pkg::ones(log_n_q - 4'd1);
  assign last_stage     = stage_q == log_n_q - 4'd1;

  assign s_axis_tready_o     = state_q == Load;
  assign m_axis_tvalid_o     = state_q == Send;
  assign m_axis_tdata_o      = word;
  assign twiddle_ready_o     = state_q == ReadA;
  assign twiddle_exponents_o = core_pkg::power(inverse_q ? -root : root, 1'b0);

  block_ram #(.AddrWidth(MaxLogN)) u_words (
    .clk_i,
    .write_i     (state_q == Load || state_q == WriteA || state_q == WriteB),
    .write_addr_i(MaxLogN'(state_q == Load ? count_q : state_q == WriteA ? index_a : index_b)),
    .write_data_i(state_q == Load ? s_axis_tdata_i : state_q == WriteA ? sum : inverse_q ? product : diff),
    .read_i      (state_q == ReadA || state_q == ReadB || state_q == Fetch),
    .read_addr_i (MaxLogN'(state_q == Fetch ? count_q : state_q == ReadA ? index_a : index_b)),
    .read_data_o (word)
  );

  assign right = inverse_q ? word : product;

  prime_add u_add (.modulus_i(ring_modulus_i), .a_i(a_q), .b_i(right), .sum_o(sum));
  prime_sub u_sub (.modulus_i(ring_modulus_i), .a_i(a_q), .b_i(right), .diff_o(diff));

  montgomery_mul u_mul (
    .clk_i,
    .enable_i (state_q == Multiply),
    .modulus_i(ring_modulus_i),
    .inverse_i(ring_montgomery_i),
    .a_i      (inverse_q ? diff : word),
    .b_i      (twiddle_q),
    .product_o(product)
  );

  always_ff @(posedge clk_i) begin
    case (state_q)
      Load:
      if (s_axis_tvalid_i) begin
        if (count_q == '0) {inverse_q, log_n_q} <= s_axis_tuser_i;
        count_q <= last_word ? '0 : count_q + 1'b1;
        stage_q <= '0;
        if (last_word) state_q <= ReadA;
      end
      ReadA:
      if (twiddle_valid_i) begin
        twiddle_q <= twiddle_data_i;
        state_q   <= ReadB;
      end
      ReadB: begin
        a_q     <= word;
        cycle_q <= 3'd1;
        state_q <= Multiply;
      end
      Multiply: begin
        cycle_q <= cycle_q + 1'b1;
        if (cycle_q == 3'(prime_pkg::MontgomeryCycles)) state_q <= WriteA;
      end
      WriteA: state_q <= WriteB;
      WriteB: begin
        count_q <= last_butterfly ? '0 : count_q + 1'b1;
        stage_q <= stage_q + 4'(last_butterfly);
        state_q <= last_butterfly && last_stage ? Fetch : ReadA;
      end
      Fetch: state_q <= Send;
      Send:
      if (m_axis_tready_i) begin
        count_q <= last_word ? '0 : count_q + 1'b1;
        state_q <= last_word ? Load : Fetch;
      end
    endcase
    if (!rst_ni) begin
      state_q <= Load;
      count_q <= '0;
    end
  end

endmodule
