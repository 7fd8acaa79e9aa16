// Delays a value by Cycles >= 0 enabled cycles: in registers, or if that is long, in a circular RAM.
module pipe_delay #(
  parameter int Width   = 64,
  parameter int Cycles  = 1,
  parameter bit Cleared = 0   // Gives zeros after a reset, until the first value arrives.
) (
  input  logic             clk_i,
  input  logic             rst_ni,
  input  logic             enable_i,
  input  logic [Width-1:0] data_i,
  output logic [Width-1:0] data_o
);

  if (Cycles == 0) begin : g_wire
    logic unused;

    assign unused = clk_i & rst_ni & enable_i;
    assign data_o = data_i;
  end else if (Cycles < 16) begin : g_registers
    (* mem2reg *) logic [Width-1:0] taps_q[Cycles];

    always_ff @(posedge clk_i) begin
      if (Cleared && !rst_ni) begin
        for (int i = 0; i < Cycles; i++) taps_q[i] <= '0;
      end else if (enable_i) begin
        for (int i = Cycles - 1; i > 0; i--) taps_q[i] <= taps_q[i-1];
        taps_q[0] <= data_i;
      end
    end

    assign data_o = taps_q[Cycles-1];
  end else begin : g_ram
    localparam int AddrWidth = $clog2(Cycles - 1);

    logic [AddrWidth-1:0] addr_q;
    logic                 wrapped_q, filled_q;
    logic [Width-1:0]     oldest;

    always_ff @(posedge clk_i) begin
      if (!rst_ni) begin
        {addr_q, wrapped_q, filled_q} <= '0;
      end else if (enable_i) begin
        filled_q <= wrapped_q;
        if (addr_q == AddrWidth'(Cycles - 2)) {addr_q, wrapped_q} <= {AddrWidth'(0), 1'b1};
        else addr_q <= addr_q + 1'b1;
      end
    end

    block_ram #(.Width(Width), .AddrWidth(AddrWidth)) u_ram (
      .clk_i,
      .write_i     (enable_i),
      .write_addr_i(addr_q),
      .write_data_i(data_i),
      .read_i      (enable_i),
      .read_addr_i (addr_q),
      .read_data_o (oldest)
    );

    assign data_o = Cleared && !filled_q ? '0 : oldest;
  end

endmodule
