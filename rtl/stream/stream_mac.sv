// One lane of the key products. It multiplies each row's spectrum by both columns of the key, and sums the rows. The
// first column leaves stream_pkg::MacLatency cycles after the last row, and the second follows it.
// Each input's comment gives the cycle in which it is due, where x0_i's is 0.
(* keep_hierarchy *)
module stream_mac
  import stream_pkg::*;
#(
  parameter  int LogBeats = 5,
  parameter  int LogRows  = 4,
  localparam int LogDepth = LogRows + 1 + LogBeats
) (
  input  logic                clk_i,
  input  part_t               x0_i,             // 0
  input  part_t               x1_i,             // 0
  input  logic [63:0]         key0_i,           // The key's next words, which are written a cycle later.
  input  logic [63:0]         key1_i,
  input  logic                writes_key_i,
  input  logic [LogDepth-1:0] key_tail_i,
  input  logic [LogDepth-1:0] key_head_i,       // -2
  input  logic [LogBeats-1:0] read_address_i,   // 3: this beat, or that of the second column which is to leave.
  input  logic                first_row_i,      // 5
  input  logic                writes_i,         // 7
  input  logic [LogBeats-1:0] write_address_i,  // 7
  input  logic                second_i,         // 7: the second column is leaving.
  output reduced_t            x0_o,
  output reduced_t            x1_o
);
  localparam int SumBits = ProductBits + LogRows;
  typedef logic signed [SumBits-1:0] sum_t;

  for (genvar c = 0; c < 2; c++) begin : g_column
    logic [63:0] arriving_q, key;
    product_t    product0, product1;

    always_ff @(posedge clk_i) arriving_q <= c == 0 ? key0_i : key1_i;

    lane_ram #(.AddrWidth(LogDepth)) u_key (
      .clk_i,
      .write_i     (writes_key_i),
      .write_addr_i(key_tail_i),
      .write_data_i(arriving_q),
      .read_addr_i (key_head_i),
      .read_data_o (key)
    );

    stream_multiplier u_multiplier (.clk_i, .x0_i, .x1_i, .word_i(key), .x0_o(product0), .x1_o(product1));

    for (genvar part = 0; part < 2; part++) begin : g_part
      sum_t stored, earlier_q, sum_q;

      block_ram #(.Width(SumBits), .AddrWidth(LogBeats), .OutputRegister(1)) u_sums (
        .clk_i,
        .write_i     (writes_i),
        .write_addr_i(write_address_i),
        .write_data_i(sum_q),
        .read_i      (1'b1),
        .read_addr_i (read_address_i),
        .read_data_o (stored)
      );

      always_ff @(posedge clk_i) begin
        sum_q     <= earlier_q + (part == 0 ? sum_t'(product0) : sum_t'(product1));
        earlier_q <= first_row_i ? '0 : stored;
      end
    end
  end

  for (genvar part = 0; part < 2; part++) begin : g_leaving
    sum_t read_q, second_q, chosen_q;

    always_ff @(posedge clk_i) begin
      chosen_q <= second_i ? second_q : g_column[0].g_part[part].sum_q;
      second_q <= read_q;
      read_q   <= g_column[1].g_part[part].stored;
    end
  end

  stream_reduce #(.Bits(SumBits)) u_reduce (
    .clk_i, .x0_i(g_leaving[0].chosen_q), .x1_i(g_leaving[1].chosen_q), .x0_o, .x1_o
  );
endmodule
