// The card's ports and registers. docs/internals/card.md describes the ports, and systemc/firmware/card/registers.h has the
// same numbers for software.
package card_pkg;

  localparam logic [31:0] Magic = "DCDT";  // A little-endian host reads "TDCD".
  localparam logic [31:0] Version = 1;

  // Sizes and addresses inside the card count dwords of 32 bits, and a beat has eight.
  typedef logic [255:0] beat_t;
  typedef logic [20:0] dwords_t;

  // The masters use a subset of AXI that suits AXI3 and AXI4 slaves alike. There is one ID. A burst is incrementing,
  // has up to 16 whole beats, and stays within 512 aligned bytes. Strobes cover whole, adjacent dwords. RREADY and
  // BREADY are always high, and an error is bit 1 of RRESP or BRESP.
  typedef struct packed {
    logic        arvalid;
    logic [3:0]  arlen;
    logic [63:0] araddr;
  } read_req_t;

  typedef struct packed {
    logic  arready;
    logic  rvalid;
    logic  rerror;
    beat_t rdata;
  } read_rsp_t;

  typedef struct packed {
    logic        awvalid;
    logic        wvalid;
    logic        wlast;
    logic [3:0]  awlen;
    logic [63:0] awaddr;
    logic [31:0] wstrb;
    beat_t       wdata;
  } write_req_t;

  typedef struct packed {
    logic awready;
    logic wready;
    logic bvalid;
    logic berror;
  } write_rsp_t;

  // Each port reaches all of memory. The first five also write: those of the two processors' DMAs, of the linear unit, and
  // of the samples of the key switch and of the blind rotation. The linear unit has one more, and each key has `ports`.
  localparam int WritePorts = 5;

  function automatic int read_ports(input int ports);
    return WritePorts + 1 + 2 * ports;
  endfunction

  // BAR 0, as AXI-Lite. Every response is OKAY.
  typedef struct packed {
    logic        awvalid;
    logic        wvalid;
    logic        bready;
    logic        arvalid;
    logic        rready;
    logic [3:0]  wstrb;
    logic [13:0] awaddr;
    logic [13:0] araddr;
    logic [31:0] wdata;
  } bar_req_t;

  typedef struct packed {
    logic        awready;
    logic        wready;
    logic        bvalid;
    logic        arready;
    logic        rvalid;
    logic [31:0] rdata;
  } bar_rsp_t;

  // In drive mode, `address` and `data` are the vector's entry in the MSI-X table. In offload mode the table is the
  // shell's, and the vector is 0.
  localparam int Vectors = 8;

  typedef struct packed {
    logic        valid;
    logic [2:0]  number;
    logic [63:0] address;
    logic [31:0] data;
  } interrupt_t;

  // An access to a register lasts one cycle. A block answers a read in the next cycle, and with 0 if the address is
  // not its own.
  typedef struct packed {
    logic        read;
    logic        write;
    logic [13:0] address;
    logic [31:0] data;
  } access_t;

  typedef enum logic [1:0] {
    NoFault,
    Silence,
    EngineHalted,
    ControllerHalted
  } fault_e;

  // As a source Nowhere gives zeros, and as a target it drops the data.
  typedef enum logic [1:0] {
    Nowhere,
    Memory,
    Host,
    Local
  } space_e;

  // The units' registers, each struct from its last to its first. Addresses and strides count dwords, and a flag is the
  // lowest bit of its byte.
  typedef struct packed {
    logic [7:0]  reserved;
    logic [7:0]  wide;  // The 64-bit torus.
    logic [7:0]  subtracts;
    logic [7:0]  adds;
    logic [31:0] dwords;
    logic [63:0] term;
    logic [63:0] factor;
    logic [31:0] out;
    logic [31:0] b;
    logic [31:0] a;
  } linear_t;

  typedef struct packed {
    logic [7:0]  reserved;
    logic [7:0]  ks_kept;  // The bits that the key switch's gadget covers.
    logic [7:0]  ks_levels;
    logic [7:0]  ks_base_log;
    logic [7:0]  levels;
    logic [7:0]  base_log;
    logic [7:0]  log_n;
    logic [7:0]  wide;
    logic [15:0] row_dwords;    // Of KSK.
    logic [15:0] n;
    logic [31:0] word_stride;   // From the rows of one mask word to those of the next.
    logic [31:0] bkntt_levels;  // Of all the steps together.
    logic [31:0] ksk;
    logic [31:0] bkntt;
  } keys_t;

  typedef struct packed {
    logic [31:0] out;
    logic [31:0] between;  // Room for the sample between the key switch and the blind rotation.
    logic [31:0] test_vector;
    logic [31:0] sample;
  } bootstrap_t;

  // The bootstrap unit takes 2^LogQueue bootstraps, in batches of up to 16. A key set's n is below 2^LogSteps.
  localparam int LogQueue = 6;
  localparam int LogSteps = 11;
  localparam int LogRowBeats = LogSteps - 2;
  typedef logic [3:0] lane_t;  // A bootstrap's place in its batch.

  // Minus a digit of the key switch, which has at most 8 bits.
  typedef logic signed [8:0] factor_t;

  typedef enum logic [1:0] {
    Switch,
    Load,
    Step,
    Unload
  } stage_e;

  // One CMux of a batch.
  typedef struct packed {
    lane_t               lane;
    logic                odd;  // Which of two batches in a row.
    logic [LogSteps-1:0] number;
  } step_t;

  // Adds one word of the 64-bit torus, or two of the 32-bit torus.
  function automatic logic [63:0] add_words(input logic [63:0] a, input logic [63:0] b, input logic wide);
    logic [32:0] low;
    low = 33'(a[31:0]) + 33'(b[31:0]);
    return {a[63:32] + b[63:32] + 32'(wide && low[32]), low[31:0]};
  endfunction

endpackage
