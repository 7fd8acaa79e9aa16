hwy_dep = dependency('libhwy', version: '>=1.0.3', include_type: 'system')

kernels_lib = static_library(
  'kernels',
  files(
    'blind_rotator.cc',
    'checks.cc',
    'fft_cmux.cc',
    'fft_kernels.cc',
    'fft_twiddles.cc',
    'fhew_steps.cc',
    'fhew_twiddles.cc',
    'huge_buffer.cc',
    'integer_cmux.cc',
    'key_switch.cc',
    'limb_cmux.cc',
    'limb_kernels.cc',
    'modulus_switch.cc',
    'ntt.cc',
    'operations.cc',
    'packs.cc',
    'private_key_switch.cc',
    'residues.cc',
    'simd.cc',
    'thread_pool.cc',
    'unit_steps.cc',
  ),
  include_directories: project_includes,
  dependencies: [hwy_dep, protocol_dep, threads_dep],
)

kernels_dep = declare_dependency(
  link_with: kernels_lib,
  include_directories: project_includes,
  dependencies: [protocol_dep, threads_dep],
)

test(
  'kernels',
  executable(
    'kernels-test',
    files(
      'tests/blind_rotator64_test.cc',
      'tests/blind_rotator_test.cc',
      'tests/operations64_test.cc',
      'tests/operations_test.cc',
      'tests/residues_test.cc',
      'tests/support_test.cc',
    ),
    dependencies: [kernels_dep, hwy_dep, gtest_dep],
    build_by_default: false,
  ),
  timeout: 120,
)

executable('kernels-bench', 'bench/kernels_bench.cc', dependencies: kernels_dep, build_by_default: false)
