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

# Headers are included by their path from the top of the project.
project_includes = include_directories('.')

threads_dep = dependency('threads')
gtest_dep = dependency('gtest_main', include_type: 'system')
gmock_dep = dependency('gmock', include_type: 'system')

subdir('rtl')
subdir('systemc')
subdir('qemu-dev')
