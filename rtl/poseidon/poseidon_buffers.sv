// Polynomials in skew_pkg's layout, each in banks of its own. While the cores read one and write one, another can
// be loaded and another unloaded, a row at a time.
module poseidon_buffers #(
  parameter  int LogLanes = 7,
  parameter  int Width    = 64,
  parameter  int RowWidth = 8,
  parameter  int Buffers  = 3,
  localparam int Lanes    = 2 ** LogLanes,
  localparam int Bits     = Width * Lanes
) (
  input  logic                      clk_i,
  input  logic                      enable_i,

  input  logic                      load_i,
  input  logic [1:0]                load_buffer_i,
  input  logic [15:0]               load_row_i,
  input  logic [Bits-1:0]           load_lanes_i,

  input  logic                      read_i,
  input  logic [1:0]                read_buffer_i,
  input  logic [RowWidth*Lanes-1:0] read_rows_i,
  output logic [Bits-1:0]           read_banks_o,  // In the next cycle.

  input  logic                      write_i,
  input  logic [1:0]                write_buffer_i,
  input  logic [RowWidth*Lanes-1:0] write_rows_i,
  input  logic [Bits-1:0]           write_banks_i,

  input  logic                      unload_i,
  input  logic [1:0]                unload_buffer_i,
  input  logic [15:0]               unload_row_i,
  output logic [Bits-1:0]           unload_lanes_o  // In the next cycle.
);

  logic [1:0]          read_buffer_q, unload_buffer_q;
  logic [LogLanes-1:0] unload_bank_q;
  logic [Bits-1:0]     load_banks, unload_banks;

  always_ff @(posedge clk_i) begin
    if (enable_i) begin
      read_buffer_q   <= read_buffer_i;
      unload_buffer_q <= unload_buffer_i;
      unload_bank_q   <= LogLanes'(skew_pkg::bank(unload_row_i, 4'(LogLanes)));
    end
  end

  lane_rotate #(.LogLanes(LogLanes), .Width(Width)) u_load (
    .amount_i(-(LogLanes'(skew_pkg::bank(load_row_i, 4'(LogLanes))))),
    .lanes_i (load_lanes_i),
    .lanes_o (load_banks)
  );

  for (genvar b = 0; b < Buffers; b++) begin : g_buffer
    logic            loads, unloads, writes, reads;
    logic [Bits-1:0] banks, read_banks, unloaded_banks;

    assign loads   = load_i && load_buffer_i == 2'(b);
    assign unloads = unload_i && unload_buffer_i == 2'(b);
    assign writes  = enable_i && (loads || write_i && write_buffer_i == 2'(b));
    assign reads   = enable_i && (unloads || read_i && read_buffer_i == 2'(b));

    for (genvar i = 0; i < Lanes; i++) begin : g_bank
      block_ram #(.Width(Width), .AddrWidth(RowWidth)) u_ram (
        .clk_i,
        .write_i     (writes),
        .write_addr_i(loads ? RowWidth'(load_row_i) : write_rows_i[RowWidth*i+:RowWidth]),
        .write_data_i(loads ? load_banks[Width*i+:Width] : write_banks_i[Width*i+:Width]),
        .read_i      (reads),
        .read_addr_i (unloads ? RowWidth'(unload_row_i) : read_rows_i[RowWidth*i+:RowWidth]),
        .read_data_o (banks[Width*i+:Width])
      );
    end

    if (b == 0) begin : g_first
      assign read_banks     = banks;
      assign unloaded_banks = banks;
    end else begin : g_next
      assign read_banks     = read_buffer_q == 2'(b) ? banks : g_buffer[b-1].read_banks;
      assign unloaded_banks = unload_buffer_q == 2'(b) ? banks : g_buffer[b-1].unloaded_banks;
    end
  end

  assign read_banks_o = g_buffer[Buffers-1].read_banks;
  assign unload_banks = g_buffer[Buffers-1].unloaded_banks;

  lane_rotate #(.LogLanes(LogLanes), .Width(Width)) u_unload (
    .amount_i(unload_bank_q),
    .lanes_i (unload_banks),
    .lanes_o (unload_lanes_o)
  );

endmodule
