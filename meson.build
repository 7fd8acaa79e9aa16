project(
  'torusdrive',
  'cpp',
  version: '0.1.0',
  license: 'Apache-2.0',
  meson_version: '>=1.0.0',
  # Debian builds SystemC as C++17, and any other standard fails to link with it.
  default_options: ['cpp_std=c++17', 'buildtype=release', 'warning_level=2'],
)

cpp = meson.get_compiler('cpp')

# `tools/configure.sh sanitized` sets up this second build, for the tests and the fuzz targets alike.
sanitized = get_option('b_sanitize') != 'none'
if sanitized
  add_project_arguments(
    '-fno-sanitize-recover=all',
    # SystemC's coroutines would discard the frames that this check keeps.
    '-fsanitize-address-use-after-return=never',
    '-D_GLIBCXX_ASSERTIONS',
    '-gline-tables-only',
    '-fsanitize=fuzzer-no-link',
    '-fsanitize-coverage-ignorelist=' + meson.current_source_dir() / 'fuzz/unguided.txt',
    language: 'cpp',
  )
  # Before clang 18, a kernel with 32 bits of address randomness may load a PIE where ASan keeps its heap.
  add_project_link_arguments('-no-pie', language: 'cpp')
  # Verilator's library needs it with clang.
  add_project_link_arguments('-latomic', language: 'cpp')
endif

# Headers are included by their path from the top of the project.
project_includes = include_directories('.')

threads_dep = dependency('threads')
gtest_dep = dependency('gtest_main', include_type: 'system')
gmock_dep = dependency('gmock', include_type: 'system')

subdir('rtl')
subdir('systemc')
subdir('qemu-dev')
if sanitized
  subdir('fuzz')
endif
