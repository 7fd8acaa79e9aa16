// One lane's words in a wide memory. It is read in every cycle, and a read takes two.
(* keep_hierarchy *)
module lane_ram #(
  parameter int AddrWidth = 9,
  parameter bit InBlocks  = AddrWidth < 11  // It takes block RAMs, and neither LUTs nor an UltraRAM.
) (
  input  logic                 clk_i,
  input  logic                 write_i,
  input  logic [AddrWidth-1:0] write_addr_i,
  input  logic [63:0]          write_data_i,
  input  logic [AddrWidth-1:0] read_addr_i,
  output logic [63:0]          read_data_o
);
  logic [63:0] read_q;

  always_ff @(posedge clk_i) read_data_o <= read_q;

  if (InBlocks) begin : g_blocks
    (* ram_style = "block" *) logic [63:0] words_q[2**AddrWidth];
    always_ff @(posedge clk_i) begin
      read_q <= words_q[read_addr_i];
      if (write_i) words_q[write_addr_i] <= write_data_i;
    end
  end else begin : g_any
    logic [63:0] words_q[2**AddrWidth];
    always_ff @(posedge clk_i) begin
      read_q <= words_q[read_addr_i];
      if (write_i) words_q[write_addr_i] <= write_data_i;
    end
  end
endmodule
