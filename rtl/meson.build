max_log_n = 14

# Packages come first.
arith_sources = files(
  'arith/goldilocks_pkg.sv',
  'arith/butterfly.sv',
  'arith/delay_line.sv',
  'arith/mod_add.sv',
  'arith/mod_mul.sv',
  'arith/mod_sub.sv',
)
ntt_sources = arith_sources + files(
  'common/credit_fifo.sv',
  'common/stream_check.sv',
  'ntt/ntt_pkg.sv',
  'ntt/ntt_core.sv',
  'ntt/ntt_loader.sv',
  'ntt/ntt_ram.sv',
  'ntt/ntt_ram_ports.sv',
  'ntt/ntt_row_step.sv',
  'ntt/ntt_sequencer.sv',
  'ntt/ntt_subcircuit.sv',
  'ntt/ntt_twiddle_rom.sv',
  'ntt/ntt_twiddles.sv',
  'ntt/ntt_unloader.sv',
)

cmux_sources = ntt_sources + files(
  'common/core_pkg.sv',
  'cmux/cmux_pkg.sv',
  'common/block_ram.sv',
  'common/core_intake.sv',
  'common/core_outlet.sv',
  'common/lane_rotate.sv',
  'common/torus_digit_pipe.sv',
  'common/torus_round_pipe.sv',
  'cmux/cmux_accumulator.sv',
  'cmux/cmux_core.sv',
  'cmux/cmux_counter.sv',
  'cmux/cmux_decomposer.sv',
  'cmux/cmux_lift.sv',
  'cmux/cmux_mac.sv',
)

verilator = find_program('verilator')
# rtl/sim/verilator.cc asks the same of the Verilator that builds cores at run time.
if verilator.version().version_compare('<5.006')
  error(
    'Verilator @0@ is too old; put 5.006 or later on PATH'.format(verilator.version()),
    '(tools/setup/verilator.sh installs one, and prints its prefix)',
  )
endif
verilate = find_program('sim/verilate.sh')
verilator_include = run_command(verilator, '--getenv', 'VERILATOR_ROOT', check: true).stdout().strip() / 'include'

# VL_TIME_CONTEXT keeps Verilator away from sc_time_stamp(), which SystemC owns.
verilator_headers_dep = declare_dependency(
  compile_args: ['-isystem' + verilator_include, '-isystem' + verilator_include / 'vltstd', '-DVL_TIME_CONTEXT'],
  dependencies: threads_dep,
)
# Verilator's code is not ours, and sanitizers would make it many times slower to build and to run.
verilated_args = sanitized ? ['-fno-sanitize=all', '-U_GLIBCXX_ASSERTIONS', '-g0', '-w'] : []
fst_deps = [dependency('zlib')]
# Newer Verilators write waveforms with fstcpp, which does not bring its own lz4.
if import('fs').is_dir(verilator_include / 'fstcpp')
  fst_deps += dependency('liblz4', required: false)
  if not fst_deps[-1].found()
    error('this Verilator needs lz4 to write waveforms; install the package liblz4-dev')
  endif
endif
verilator_runtime = static_library(
  'verilated',
  verilator_include / 'verilated.cpp',
  verilator_include / 'verilated_fst_c.cpp',
  verilator_include / 'verilated_threads.cpp',
  cpp_args: verilated_args,
  dependencies: [verilator_headers_dep, fst_deps],
  override_options: ['optimization=1', 'warning_level=0'],
)

shared_code = files('sim/shared_code.vlt')

# Each model becomes verilated_deps[CLASS], with the header rtl/CLASS.h.
models = {
  'Vntt_core': {
    'top': 'ntt_core',
    'sources': shared_code + ntt_sources,
    'parameters': {'Butterflies': 32, 'StreamWords': 16, 'MaxLogN': max_log_n},
    'arguments': ['-fno-dfg'],
    'optimization': sanitized ? '1' : '3',
  },
  'Vcmux_core': {
    'top': 'cmux_core',
    'sources': shared_code + cmux_sources,
    'parameters': {},
    'optimization': sanitized ? '1' : '3',
  },
  'Vntt_tiny': {
    'top': 'ntt_core',
    'sources': ntt_sources,
    'parameters': {'Butterflies': 4, 'StreamWords': 2, 'MaxLogN': 9},
    'arguments': ['--assert'],
  },
  'Vntt_narrow': {
    'top': 'ntt_core',
    'sources': ntt_sources,
    'parameters': {'Butterflies': 8, 'StreamWords': 1, 'MaxLogN': 15},
    'arguments': ['--assert'],
  },
  'Varith': {'top': 'arith_harness', 'sources': arith_sources + files('tests/arith_harness.sv'), 'parameters': {}},
}
# Profile-guided optimization gains nothing on these models, whose code has hardly any branches.
models += {
  'Vntt_avx2': models['Vntt_core'] + {'cpp_args': ['-include', meson.current_source_dir() / 'sim/for_avx2.h']},
}
# The product has Vntt_core, Vntt_avx2, and one of these for each size that a board may name. They can write waveforms, which makes
# them slower.
product_models = ['Vntt_core', 'Vntt_avx2']
foreach butterflies : [16, 32, 64]
  product_models += f'Vntt_traced@butterflies@'
  models += {
    product_models[-1]: {
      'top': 'ntt_core',
      'sources': ntt_sources,
      'parameters': {'Butterflies': butterflies, 'StreamWords': butterflies / 2, 'MaxLogN': max_log_n},
      'arguments': ['--trace-fst', '--trace-depth', '2'],
      'optimization': sanitized ? '0' : '1',
    },
  }
endforeach

verilated_deps = {}
foreach class, model : models
  overrides = model.get('arguments', [])
  foreach name, value : model['parameters']
    overrides += f'-G@name@=@value@'
  endforeach
  generated = custom_target(
    class,
    input: model['sources'],
    output: [class + '.h', class + '_fast.cpp', class + '_slow.cpp'],
    command: [verilate, verilator, '@OUTDIR@', class, '--top-module', model['top'], overrides, '@INPUT@'],
    depend_files: 'sim/verilate.sh',
  )
  parts = []
  foreach part : [['fast', generated[1], model.get('optimization', '1')], ['slow', generated[2], '0']]
    parts += static_library(
      class + '_' + part[0],
      part[1],
      cpp_args: verilated_args + (part[0] == 'fast' ? model.get('cpp_args', []) : []),
      dependencies: verilator_headers_dep,
      override_options: ['optimization=' + part[2], 'warning_level=0'],
      build_by_default: false,
    )
  endforeach
  verilated_deps += {
    class: declare_dependency(
      sources: generated[0],
      include_directories: project_includes,
      link_with: parts + verilator_runtime,
      dependencies: verilator_headers_dep,
    ),
  }
endforeach

product_deps = []
foreach class : product_models
  product_deps += verilated_deps[class]
endforeach
ntt_core_lib = static_library(
  'ntt_core',
  'sim/ntt_core.cc',
  cpp_args: f'-DNTT_MAX_LOG_N=@max_log_n@',
  dependencies: product_deps,
)
ntt_core_dep = declare_dependency(
  include_directories: project_includes,
  link_with: ntt_core_lib,
  dependencies: threads_dep,
)

# Other cores are built when a board first needs them, from a copy of these files in the program.
library_files = cmux_sources + files(
  'arith/barrett_mul.sv',
  'arith/barrett_reduce.sv',
  'arith/montgomery_mul.sv',
  'arith/prime_add.sv',
  'arith/prime_pkg.sv',
  'arith/prime_sub.sv',
  'arith/prime_sum.sv',
  'common/lane_ram.sv',
  'common/lane_twist.sv',
  'common/pipe_delay.sv',
  'common/ring_table.sv',
  'common/skew_gather.sv',
  'common/skew_pkg.sv',
  'common/skew_rows.sv',
  'common/skew_scatter.sv',
  'common/torus_digit.sv',
  'common/torus_round.sv',
  'common/twiddle_filler.sv',
  'fhew/fhew_butterfly.sv',
  'fhew/fhew_core.sv',
  'fhew/fhew_digits.sv',
  'fhew/fhew_pkg.sv',
  'fhew/fhew_sequencer.sv',
  'fhew/fhew_transform.sv',
  'hepu/hepu_commutator.sv',
  'hepu/hepu_core.sv',
  'hepu/hepu_ntt.sv',
  'hepu/hepu_pkg.sv',
  'hepu/hepu_reorder.sv',
  'hepu/hepu_ring_mul.sv',
  'hepu/hepu_ring_round.sv',
  'hepu/hepu_stage.sv',
  'poseidon/poseidon_buffers.sv',
  'poseidon/poseidon_core.sv',
  'poseidon/poseidon_factors.sv',
  'poseidon/poseidon_fused.sv',
  'poseidon/poseidon_lane.sv',
  'poseidon/poseidon_ntt.sv',
  'poseidon/poseidon_pkg.sv',
  'poseidon/poseidon_schedule.sv',
  'poseidon/poseidon_unit.sv',
  'stream/stream_accumulators.sv',
  'stream/stream_block.sv',
  'stream/stream_butterfly.sv',
  'stream/stream_core.sv',
  'stream/stream_decomposer.sv',
  'stream/stream_delay.sv',
  'stream/stream_digit.sv',
  'stream/stream_lift.sv',
  'stream/stream_mac.sv',
  'stream/stream_multiplier.sv',
  'stream/stream_pkg.sv',
  'stream/stream_products.sv',
  'stream/stream_reduce.sv',
  'stream/stream_rotator.sv',
  'stream/stream_sequencer.sv',
  'stream/stream_switch.sv',
  'stream/stream_transform.sv',
  'stream/stream_transpose.sv',
  'stream/stream_twist.sv',
  'unit/unit_core.sv',
  'unit/unit_decomposer.sv',
  'unit/unit_mac.sv',
  'unit/unit_mntt.sv',
  'unit/unit_ntt.sv',
  'unit/unit_pe.sv',
  'unit/unit_pkg.sv',
  'unit/unit_sequencer.sv',
  'unit/unit_twiddles.sv',
  'sim/harness/main.cc',
  'sim/harness/messages.h',
  'sim/harness/model.cc.in',
  'sim/harness/model.h',
  'sim/harness/ports.h',
  'sim/harness/shell.cc',
  'sim/harness/shell.h',
  'sim/harness/waves.h',
  'sim/harness/wide_multiply.h',
  'sim/shared_code.vlt',
  'synth/delays.py',
  'synth/estimate.py',
  'synth/hierarchy.py',
  'synth/paths.py',
  'synth/store.py',
  'synth/yosys.py',
)
library_source = custom_target(
  input: library_files,
  output: 'library.cc',
  command: [find_program('sim/embed.sh'), meson.project_source_root(), '@INPUT@'],
  capture: true,
)
cores_dep = declare_dependency(
  include_directories: project_includes,
  link_with: static_library(
    'cores',
    library_source,
    'bench/bench.cc',
    'bench/reference.cc',
    'bench/tasks.cc',
    'sim/builder.cc',
    'sim/built_in_core.cc',
    'sim/cache_entry.cc',
    'sim/core_files.cc',
    'sim/core_process.cc',
    'sim/harness/shell.cc',
    'sim/kit.cc',
    'sim/own_cores.cc',
    'sim/packets.cc',
    'sim/port_check.cc',
    'sim/process.cc',
    'sim/ring.cc',
    'sim/simulator.cc',
    'sim/verilator.cc',
    'sim/build_dir.cc',
    'synth/synthesis.cc',
    dependencies: verilated_deps['Vcmux_core'],
    override_options: ['optimization=1'],
  ),
)
# Only so that clang-tidy knows how to read it.
static_library('harness', 'sim/harness/main.cc', include_directories: project_includes, build_by_default: false)

subdir('tests')
