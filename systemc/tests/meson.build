# SystemC's library has main(), and each of these has an sc_main().
engine_tests = {
  'engine': [
    'batches_test.cc',
    'bench.cc',
    'commands_test.cc',
    'device_time_test.cc',
    'faults_test.cc',
    'host.cc',
    'metadata_test.cc',
    'packs_test.cc',
    'paging_model_test.cc',
    'paging_test.cc',
    'platform_test.cc',
    'prices_test.cc',
    'programs_test.cc',
    'queues_test.cc',
    'reference.cc',
    'scans_test.cc',
    'wide_reference.cc',
    'wide_test.cc',
  ],
  'engine-setup': ['board_core_test.cc', 'setup_test.cc'],
}
foreach name, sources : engine_tests
  test(
    name,
    executable(
      name + '-test',
      sources,
      cpp_args: [
        '-DOLD_BOARDS="@0@"'.format(meson.current_source_dir() / 'board-version-'),
      ] + (name == 'engine' ? [] : ['-DTOP="@0@"'.format(meson.project_source_root())]),
      dependencies: [engine_dep, engine_private_deps, gmock_dep],
      override_options: ['optimization=1'],
      build_by_default: false,
    ),
    env: {'XDG_CACHE_HOME': meson.project_source_root() / 'build/cache'},
    timeout: 120,
  )
endforeach

test('engine-layers', find_program('layers.sh'))
