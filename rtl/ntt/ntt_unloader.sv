// Sends the two buffers' results to the output stream in turn. A beat passes through the RAMs' read
// registers and then the output register, and back-pressure stops both.
module ntt_unloader #(
  parameter int Lanes       = 16,
  parameter int StreamWords = 16,
  parameter int MaxLogN     = 14,
  localparam int RowWidth     = MaxLogN - $clog2(Lanes),
  localparam int Segments     = Lanes > StreamWords ? Lanes / StreamWords : 1,
  localparam int SegmentWidth = Segments > 1 ? $clog2(Segments) : 1
) (
  input  logic                          clk_i,
  input  logic                          rst_ni,

  // The buffer in turn.
  output logic                          buffer_o,
  input  logic                          computed_i,
  input  logic [ntt_pkg::UserWidth-1:0] user_i,
  input  logic [RowWidth-1:0]           last_row_i,
  input  logic [RowWidth-1:0]           stride_i,
  output logic                          done_o,     // Its last beat has left the read registers.

  output logic                          read_o,
  output logic [RowWidth-1:0]           read_row_o,

  // Moves a beat from the read registers to the output register.
  output logic                          send_o,
  output logic                          send_bank_o,
  output logic [SegmentWidth-1:0]       send_segment_o,

  output logic                          tvalid_o,
  input  logic                          tready_i,
  output logic                          tlast_o,
  output logic [ntt_pkg::UserWidth-1:0] tuser_o
);

  logic                    advance, row_ends, last, held_q, held_last_q;
  logic [SegmentWidth-1:0] segment_q;
  logic [RowWidth-1:0]     next_row;

  assign advance  = !tvalid_o || tready_i;
  assign read_o   = advance && computed_i && !held_last_q;
  assign row_ends = read_o && segment_q == SegmentWidth'(Segments - 1);
  assign last     = row_ends && read_row_o == last_row_i;
  assign send_o   = advance && held_q;
  assign done_o   = advance && held_last_q;

  ntt_row_step #(.RowWidth(RowWidth)) u_row_step (
    .row_i(read_row_o),
    .stride_i,
    .last_row_i,
    .row_o(next_row)
  );

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      buffer_o    <= 1'b0;
      read_row_o  <= '0;
      segment_q   <= '0;
      held_q      <= 1'b0;
      held_last_q <= 1'b0;
      tvalid_o    <= 1'b0;
    end else if (advance) begin
      held_q      <= read_o;
      held_last_q <= last;
      tvalid_o    <= held_q;
      if (read_o) segment_q <= row_ends ? '0 : segment_q + 1'b1;
      if (row_ends) read_row_o <= last ? '0 : next_row;
      if (done_o) buffer_o <= !buffer_o;
    end
  end

  always_ff @(posedge clk_i) begin
    if (advance) begin
      send_bank_o    <= ^read_row_o;
      send_segment_o <= segment_q;
      tlast_o        <= held_last_q;
      tuser_o        <= user_i;
    end
  end

endmodule
