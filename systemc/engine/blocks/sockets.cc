#include "systemc/engine/blocks/sockets.h"

#include <cstring>
#include <string>

namespace torusdrive::engine {

InitiatorSocket::InitiatorSocket(const char* name) : tlm_initiator_socket(name) {
  bind(static_cast<tlm::tlm_bw_transport_if<>&>(*this));
}

tlm::tlm_sync_enum InitiatorSocket::nb_transport_bw(tlm::tlm_generic_payload&, tlm::tlm_phase&,
                                                    sc_core::sc_time&) {
  return tlm::TLM_COMPLETED;
}

TargetSocket::TargetSocket(const char* name) : tlm_target_socket(name) {
  bind(static_cast<tlm::tlm_fw_transport_if<>&>(*this));
}

tlm::tlm_sync_enum TargetSocket::nb_transport_fw(tlm::tlm_generic_payload& payload, tlm::tlm_phase&,
                                                 sc_core::sc_time&) {
  payload.set_response_status(tlm::TLM_COMMAND_ERROR_RESPONSE);
  return tlm::TLM_COMPLETED;
}

MemoryTarget::MemoryTarget(const char* name, uint8_t* data, uint64_t bytes)
    : TargetSocket(name), data_(data), bytes_(bytes) {}

void MemoryTarget::b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& /*delay*/) {
  const Address address = payload.get_address();
  const uint64_t bytes = payload.get_data_length();
  if (address > bytes_ || bytes > bytes_ - address) {
    payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
    return;
  }
  if (payload.is_read()) std::memcpy(payload.get_data_ptr(), data_ + address, bytes);
  if (payload.is_write()) std::memcpy(data_ + address, payload.get_data_ptr(), bytes);
  payload.set_dmi_allowed(true);
  payload.set_response_status(tlm::TLM_OK_RESPONSE);
}

bool MemoryTarget::get_direct_mem_ptr(tlm::tlm_generic_payload& /*payload*/, tlm::tlm_dmi& dmi) {
  dmi.set_dmi_ptr(data_);
  dmi.set_start_address(0);
  dmi.set_end_address(bytes_ - 1);
  dmi.allow_read_write();
  return true;
}

void* MemoryInitiator::MapBytes(Address address, uint64_t bytes) {
  if (dmi_.is_none_allowed()) {
    tlm::tlm_generic_payload payload;
    (*this)->get_direct_mem_ptr(payload, dmi_);
  }
  const uint64_t size = dmi_.get_end_address() + 1;
  if (dmi_.is_none_allowed() || address > size || bytes > size - address) {
    throw std::out_of_range(std::string(name()) + " reached beyond its memory");
  }
  return dmi_.get_dmi_ptr() + address;
}

void SetAccess(tlm::tlm_generic_payload& payload, tlm::tlm_command command, Address address, void* data,
               uint32_t bytes) {
  payload.set_command(command);
  payload.set_address(address);
  payload.set_data_ptr(static_cast<unsigned char*>(data));
  payload.set_data_length(bytes);
  payload.set_streaming_width(bytes);
  payload.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
}

}  // namespace torusdrive::engine
