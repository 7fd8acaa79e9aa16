// The central processor: it takes the bridge's commands and runs the firmware, which drives the other blocks.
#pragma once

#include "systemc/engine/blocks/sockets.h"
#include "systemc/engine/firmware/job.h"
#include "systemc/engine/firmware/lookahead.h"

namespace torusdrive::engine {

class CentralProcessor : public sc_core::sc_module {
  class CommandSocket : public TargetSocket {
   public:
    explicit CommandSocket(CentralProcessor& owner) : TargetSocket("commands"), owner_(owner) {}

   private:
    void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) override {
      owner_.Serve(payload, delay);
    }

    CentralProcessor& owner_;
  };

 public:
  CentralProcessor(const sc_core::sc_module_name& name, const Environment& environment, Timeline* timeline)
      : sc_module(name), environment_(environment), timeline_(timeline) {}

  CommandSocket commands{*this};
  Ports ports;

 private:
  void Serve(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay);
  void AdvanceTime(Cycles cycles, sc_core::sc_time& delay);

  Environment environment_;
  Timeline* timeline_;  // Or null.
  Lookahead lookahead_;
};

}  // namespace torusdrive::engine
