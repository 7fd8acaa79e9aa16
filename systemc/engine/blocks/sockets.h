// The TLM-2.0 sockets between the engine's blocks. All are loosely timed.
#pragma once

#include <cstdint>
#include <functional>
#include <stdexcept>
#include <systemc>
#include <tlm>
#include <variant>

#include "systemc/engine/units.h"

namespace torusdrive::engine {

class InitiatorSocket : public tlm::tlm_initiator_socket<>, public tlm::tlm_bw_transport_if<> {
 public:
  explicit InitiatorSocket(const char* name);

 private:
  tlm::tlm_sync_enum nb_transport_bw(tlm::tlm_generic_payload&, tlm::tlm_phase&, sc_core::sc_time&) override;
  // The engine's memories never move, so they never call this.
  void invalidate_direct_mem_ptr(sc_dt::uint64, sc_dt::uint64) override {}
};

// Takes any number of initiators. A subclass supplies b_transport.
class TargetSocket : public tlm::tlm_target_socket<32, tlm::tlm_base_protocol_types, 0>,
                     public tlm::tlm_fw_transport_if<> {
 public:
  explicit TargetSocket(const char* name);

 private:
  tlm::tlm_sync_enum nb_transport_fw(tlm::tlm_generic_payload&, tlm::tlm_phase&, sc_core::sc_time&) override;
  bool get_direct_mem_ptr(tlm::tlm_generic_payload&, tlm::tlm_dmi&) override { return false; }
  unsigned transport_dbg(tlm::tlm_generic_payload&) override { return 0; }
};

// Reads, writes and DMI on a range of bytes. The data movers charge the time.
class MemoryTarget : public TargetSocket {
 public:
  MemoryTarget(const char* name, uint8_t* data, uint64_t bytes);

 private:
  void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) override;
  bool get_direct_mem_ptr(tlm::tlm_generic_payload& payload, tlm::tlm_dmi& dmi) override;

  uint8_t* data_;
  uint64_t bytes_;
};

class MemoryInitiator : public InitiatorSocket {
 public:
  using InitiatorSocket::InitiatorSocket;

  // A DMI pointer to `count` words. Throws std::out_of_range for bytes that the memory lacks.
  template <typename T>
  T* Map(Address address, uint64_t count) {
    return static_cast<T*>(MapBytes(address, count * sizeof(T)));
  }

 private:
  void* MapBytes(Address address, uint64_t bytes);

  tlm::tlm_dmi dmi_;
};

// A block's control interface. A request travels as an extension, and comes back with its answer and its
// cost. The cost is in cycles, not sc_time, so that no rounding can make two fidelities differ.
template <typename... Requests>
class Control {
  using Request = std::variant<Requests*...>;

  struct Envelope : tlm::tlm_extension<Envelope> {
    tlm::tlm_extension_base* clone() const override { return new Envelope(*this); }
    void copy_from(const tlm::tlm_extension_base& other) override {
      *this = static_cast<const Envelope&>(other);
    }

    Request request;
    Cycles cycles = 0;
  };

 public:
  class Initiator : public InitiatorSocket {
   public:
    explicit Initiator(const char* name) : InitiatorSocket(name) {
      payload_.set_extension(new Envelope);  // The payload owns it.
    }

    template <typename T>
    Cycles Send(T&& request) {
      auto* envelope = payload_.get_extension<Envelope>();
      envelope->request = Request(&request);
      sc_core::sc_time delay;
      (*this)->b_transport(payload_, delay);
      return envelope->cycles;
    }

   private:
    tlm::tlm_generic_payload payload_;
  };

  // Hands each request to `Cycles block.Serve(request)`.
  class Target : public TargetSocket {
   public:
    template <typename Block>
    Target(const char* name, Block& block)
        : TargetSocket(name), serve_([&block](const Request& request) {
            return std::visit([&block](auto* one) -> Cycles { return block.Serve(*one); }, request);
          }) {}

   private:
    void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& /*delay*/) override {
      auto* envelope = payload.get_extension<Envelope>();
      if (envelope == nullptr) throw std::logic_error("a block got another block's request");
      envelope->cycles = serve_(envelope->request);
      payload.set_response_status(tlm::TLM_OK_RESPONSE);
    }

    std::function<Cycles(const Request&)> serve_;
  };
};

// Fills in a plain read or write.
void SetAccess(tlm::tlm_generic_payload& payload, tlm::tlm_command command, Address address, void* data,
               uint32_t bytes);

}  // namespace torusdrive::engine
