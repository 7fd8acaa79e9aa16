subdir('kernels')

systemc_dep = dependency('systemc', include_type: 'system')
# fmt comes with spdlog.
engine_private_deps = [
  dependency('libisal', include_type: 'system'),
  dependency('spdlog', include_type: 'system'),
  dependency('tomlplusplus', include_type: 'system'),
  dependency('zlib', include_type: 'system'),
]

boards = {}
foreach name : ['paper', 'fast', 'fhew', 'hepu', 'poseidon', 'unit']
  boards += {name: import('fs').read(f'boards/@name@.toml')}
endforeach
configure_file(input: 'engine/builtin_boards.h.in', output: 'builtin_boards.h', configuration: boards)

engine_lib = static_library(
  'engine',
  'engine/blocks/arenas.cc',
  'engine/blocks/central_processor.cc',
  'engine/blocks/core_tasks.cc',
  'engine/blocks/core_unit.cc',
  'engine/blocks/data_movers.cc',
  'engine/blocks/host_memory.cc',
  'engine/blocks/main_memory.cc',
  'engine/blocks/module_processor.cc',
  'engine/blocks/ntt_unit.cc',
  'engine/blocks/page_table.cc',
  'engine/blocks/pager.cc',
  'engine/blocks/range_allocator.cc',
  'engine/blocks/register_table.cc',
  'engine/blocks/ring_unit.cc',
  'engine/blocks/sockets.cc',
  'engine/blocks/stack.cc',
  'engine/board.cc',
  'engine/board_core.cc',
  'engine/board_document.cc',
  'engine/board_family.cc',
  'engine/engine.cc',
  'engine/firmware/batch.cc',
  'engine/firmware/bootstrap.cc',
  'engine/firmware/cmux.cc',
  'engine/firmware/columns.cc',
  'engine/firmware/commands.cc',
  'engine/firmware/forecast.cc',
  'engine/firmware/inputs.cc',
  'engine/firmware/instructions.cc',
  'engine/firmware/lockstep_sampler.cc',
  'engine/firmware/lookahead.cc',
  'engine/firmware/lookup.cc',
  'engine/firmware/machine.cc',
  'engine/firmware/prices.cc',
  'engine/firmware/program.cc',
  'engine/firmware/result.cc',
  'engine/firmware/run.cc',
  'engine/firmware/store.cc',
  'engine/firmware/survey.cc',
  'engine/firmware/twin.cc',
  'engine/key_set.cc',
  'engine/ledger.cc',
  'engine/log.cc',
  'engine/rings/microprograms.cc',
  'engine/rings/ring_run.cc',
  'engine/rings/ring_survey.cc',
  'engine/rings/shapes.cc',
  'engine/seams.cc',
  'engine/timeline.cc',
  dependencies: [systemc_dep, kernels_dep, ntt_core_dep, cores_dep, engine_private_deps],
  # The time goes in the kernels and the RTL, so more optimization here would only slow the build.
  override_options: ['optimization=1'],
)
engine_dep = declare_dependency(
  include_directories: project_includes,
  link_with: engine_lib,
  dependencies: [systemc_dep, threads_dep],
)

executable(
  'torusdrive-core',
  'core_tool/check.cc',
  'core_tool/main.cc',
  link_with: engine_lib,
  dependencies: [cores_dep, engine_private_deps, dependency('CLI11', include_type: 'system')],
  override_options: ['optimization=1'],
  build_by_default: not sanitized,
  install: not sanitized,
)

subdir('engine/tests')
