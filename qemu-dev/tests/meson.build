# The tests' own speed does not matter, and they compile in half the time like this.
quick_build = ['optimization=0']

driver_dep = declare_dependency(
  link_with: static_library('test-driver', 'driver.cc', dependencies: device_dep, build_by_default: false),
  dependencies: [device_dep, gtest_dep],
)

test(
  'device',
  executable(
    'device-test',
    'admin_test.cc',
    'io_test.cc',
    'pcie_test.cc',
    'ssd_test.cc',
    dependencies: driver_dep,
    override_options: quick_build,
    build_by_default: false,
  ),
  suite: 'qemu-dev',
  timeout: 300,
)
