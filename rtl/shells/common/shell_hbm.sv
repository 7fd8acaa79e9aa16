// Puts the card's memory ports on the HBM, whose global switch takes each to all 16 GiB. It also makes the card's
// reset, which lasts until the HBM is initialized and every burst from before the reset has ended.
module shell_hbm
  import card_pkg::*;
  import shell_pkg::*;
#(
  parameter int ReadPorts = 14
) (
  input  logic       clk_i,
  input  logic       rst_ni,       // Of the card alone.
  output logic       card_rst_no,

  input  logic       hbm_rst_ni,   // Asynchronous: the HBM controller is being reset.
  input  logic [1:0] hbm_ready_i,  // Asynchronous: each stack is initialized.
  output logic       axi_rst_no,   // For the controller's AXI ports.

  input  read_req_t  read_i [ReadPorts],
  output read_rsp_t  read_o [ReadPorts],
  input  write_req_t write_i[WritePorts],
  output write_rsp_t write_o[WritePorts],

  output hbm_req_t   hbm_o[HbmPorts],
  input  hbm_rsp_t   hbm_i[HbmPorts]
);

  // The global switch is a row of eight small ones with four ports each. The card's ports go to those in turn, so that
  // the ports of a key are spread along the whole row.
  function automatic int place_of(input int port);
    return port % 8 * 4 + port / 8;
  endfunction

  hbm_req_t             requests[ReadPorts];
  logic [ReadPorts-1:0] quiet;
  logic [5:0]           calm_q;
  logic                 ready, ready_q;

  shell_reset_sync u_axi_reset (.clk_i, .rst_ni(hbm_rst_ni), .rst_no(axi_rst_no));
  shell_reset_sync u_ready (.clk_i, .rst_ni(hbm_rst_ni && hbm_ready_i == '1), .rst_no(ready));

  always_ff @(posedge clk_i) begin
    ready_q     <= ready;
    calm_q      <= !rst_ni || !ready_q || !calm_q[5] && quiet != '1 ? '0 : calm_q + 6'(!calm_q[5]);
    card_rst_no <= calm_q[5] && ready_q && rst_ni;
  end

  for (genvar port = 0; port < ReadPorts; port++) begin : g_port
    write_rsp_t write_answer;

    shell_hbm_port u_port (
      .clk_i,
      .rst_ni     (ready_q),
      .card_rst_ni(card_rst_no),
      .quiet_o    (quiet[port]),
      .read_i     (read_i[port]),
      .read_o     (read_o[port]),
      .write_i    (port < WritePorts ? write_i[port%WritePorts] : '0),
      .write_o    (write_answer),
      .hbm_o      (requests[port]),
      .hbm_i      (hbm_i[place_of(port)])
    );

    if (port < WritePorts) begin : g_writes
      assign write_o[port] = write_answer;
    end else begin : g_no_writes
      logic unused;
      assign unused = ^write_answer;
    end
  end

  always_comb begin
    for (int place = 0; place < HbmPorts; place++) hbm_o[place] = '0;
    for (int port = 0; port < ReadPorts; port++) hbm_o[place_of(port)] = requests[port];
  end

endmodule
