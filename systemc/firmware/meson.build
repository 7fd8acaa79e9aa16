firmware_sources = files(
  'columns.cc',
  'commands.cc',
  'firmware.cc',
  'inputs.cc',
  'instructions.cc',
  'job.cc',
  'key_set.cc',
  'memory.cc',
  'page_table.cc',
  'pager.cc',
  'prices.cc',
  'program.cc',
  'range_allocator.cc',
  'register_table.cc',
  'result.cc',
  'rings/microprograms.cc',
  'rings/run.cc',
  'rings/shapes.cc',
  'rings/validate.cc',
  'run.cc',
  'scheduler.cc',
  'store.cc',
  'validate.cc',
)
firmware_lib = static_library('firmware', firmware_sources, dependencies: protocol_dep, override_options: ['optimization=1'])

# The host's driver of a card shares the first of these. Only clang-tidy reads the others here, since tools/kits/card.mk
# builds them for the soft core.
card_peer_lib = static_library('card-peer', 'card/peer.cc', dependencies: protocol_dep)
static_library(
  'card-firmware',
  'card/driver.cc',
  'card/engine.cc',
  'card/processor.cc',
  'card/runtime.cc',
  'card/units.cc',
  dependencies: protocol_dep,
  build_by_default: false,
)
