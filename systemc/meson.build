subdir('protocol')
subdir('kernels')
subdir('firmware')

systemc_dep = dependency('systemc', include_type: 'system')
# fmt comes with spdlog.
engine_private_deps = [
  dependency('libisal', include_type: 'system'),
  dependency('spdlog', include_type: 'system'),
  dependency('tomlplusplus', include_type: 'system'),
  dependency('zlib', include_type: 'system'),
]

boards = {}
foreach name : ['paper', 'card', 'fast', 'fhew', 'hepu', 'poseidon', 'soft-core', 'stream', 'stream-16k', 'unit']
  boards += {name: import('fs').read(f'boards/@name@.toml')}
endforeach
configure_file(input: 'boards/builtin_boards.h.in', output: 'builtin_boards.h', configuration: boards)

# The time goes in the kernels and the RTL, so more optimization of the engine would only slow the build.
boards_lib = static_library(
  'boards',
  'boards/board.cc',
  'boards/board_config.cc',
  'boards/board_core.cc',
  'boards/board_document.cc',
  'boards/board_family.cc',
  'boards/card.cc',
  dependencies: [protocol_dep, ntt_core_dep, cores_dep, engine_private_deps],
  override_options: ['optimization=1'],
)
engine_lib = static_library(
  'platform',
  'platform/arenas.cc',
  'platform/block.cc',
  'platform/bootstraps.cc',
  'platform/bus.cc',
  'platform/card_units.cc',
  'platform/central_processor.cc',
  'platform/clock.cc',
  'platform/cores/calibration.cc',
  'platform/cores/core_tasks.cc',
  'platform/cores/driver.cc',
  'platform/cores/lockstep_core.cc',
  'platform/cores/mismatch.cc',
  'platform/cores/native_core.cc',
  'platform/cores/verilated_core.cc',
  'platform/data_movers.cc',
  'platform/engine.cc',
  'platform/host_limits.cc',
  'platform/host_memory.cc',
  'platform/host_port.cc',
  'platform/ledger.cc',
  'platform/log.cc',
  'platform/main_memory.cc',
  'platform/microcode.cc',
  'platform/module_processor.cc',
  'platform/monitor.cc',
  'platform/ordinary_io.cc',
  'platform/ssd.cc',
  'platform/timeline.cc',
  link_with: [boards_lib, firmware_lib],
  dependencies: [systemc_dep, kernels_dep, ntt_core_dep, cores_dep, engine_private_deps],
  override_options: ['optimization=1'],
)
engine_dep = declare_dependency(
  include_directories: project_includes,
  link_with: engine_lib,
  dependencies: [protocol_dep, systemc_dep, threads_dep],
)

executable(
  'torusdrive-core',
  'core_tool/check.cc',
  'core_tool/export.cc',
  'core_tool/main.cc',
  link_with: engine_lib,
  dependencies: [protocol_dep, cores_dep, engine_private_deps, dependency('CLI11', include_type: 'system')],
  override_options: ['optimization=1'],
  build_by_default: not sanitized,
  install: not sanitized,
)

subdir('tests')
