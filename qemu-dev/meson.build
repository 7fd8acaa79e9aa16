subdir('pcie')
spdlog_dep = dependency('spdlog', include_type: 'system')
fmt_dep = dependency('fmt', include_type: 'system')
# Only libnvme's structures and constants are used.
nvme_headers_dep = dependency('libnvme').partial_dependency(compile_args: true, includes: true)

# All of the drive that needs neither SystemC nor a socket. Its folder target/ is the one in common/.
device_includes = [project_includes, include_directories('common')]
device_deps = [spdlog_dep, fmt_dep, nvme_headers_dep, threads_dep, dependency('zlib', include_type: 'system')]
device_dep = declare_dependency(
  link_with: static_library(
    'device',
    'common/log.cc',
    'common/mailbox.cc',
    'common/waiting_room.cc',
    'faults/commands.cc',
    'faults/fault.cc',
    'faults/faulty_backend.cc',
    'faults/volatile_ssd.cc',
    'nvme/async_events.cc',
    'nvme/controller.cc',
    'nvme/features.cc',
    'nvme/health.cc',
    'nvme/identify.cc',
    'nvme/io_commands.cc',
    'nvme/io_scheduler.cc',
    pcie_sources,
    'ssd/borrowed_blocks.cc',
    'ssd/file_io.cc',
    'ssd/footer.cc',
    'ssd/image_file.cc',
    'ssd/image_ssd.cc',
    'ssd/swap_area.cc',
    include_directories: device_includes,
    dependencies: device_deps,
  ),
  include_directories: device_includes,
  dependencies: device_deps,
)

# NVMe/TCP, as a controller and as a host.
network_deps = [device_dep, dependency('libcrypto', version: '>=3'), dependency('libisal')]
network_dep = declare_dependency(
  link_with: static_library(
    'network',
    'auth/challenger.cc',
    'auth/crypto.cc',
    'auth/messages.cc',
    'auth/prover.cc',
    'auth/secret.cc',
    'fabrics/association.cc',
    'fabrics/connect.cc',
    'fabrics/discovery.cc',
    'fabrics/hosts.cc',
    'fabrics/io_association.cc',
    'fabrics/subsystem.cc',
    'remote/host_queue.cc',
    'remote/lock.cc',
    'remote/remote_drive.cc',
    'remote/remote_ssd.cc',
    'tcp/connection.cc',
    'tcp/endpoint.cc',
    'tcp/outbox.cc',
    'tcp/pdu_reader.cc',
    'tcp/socket_owner.cc',
    dependencies: network_deps,
  ),
  dependencies: network_deps,
)

bridge_dep = declare_dependency(
  link_with: static_library(
    'bridge',
    'bridge/bridge.cc',
    'bridge/cached_file.cc',
    'bridge/engine_thread.cc',
    'bridge/key_cache.cc',
    'bridge/pacer.cc',
    dependencies: [device_dep, engine_dep, dependency('libisal')],
  ),
  dependencies: [device_dep, engine_dep],
)

card_dep = declare_dependency(
  link_with: static_library(
    'card',
    'card/offload_engine.cc',
    'card/simulated_link.cc',
    'card/simulator.cc',
    'card/soc_device.cc',
    'card/vfio_link.cc',
    link_with: card_peer_lib,
    dependencies: [bridge_dep, dependency('dl')],
    override_options: ['optimization=1'],
  ),
  dependencies: bridge_dep,
)

emulator = executable(
  'torusdrive-emu',
  'app/event_loop.cc',
  'app/greeting.cc',
  'app/main.cc',
  'app/monitor.cc',
  'app/network_options.cc',
  'app/output_file.cc',
  'app/pcie_port.cc',
  'app/power.cc',
  'app/settings.cc',
  'app/tcp_port.cc',
  'pcie/socket_path.cc',
  'pcie/vfio_server.cc',
  cpp_args: '-DTORUSDRIVE_VERSION="@0@"'.format(meson.project_version()),
  dependencies: [card_dep, network_dep, dependency('libvfio-user'), dependency('CLI11', include_type: 'system')],
  link_args: '-Wl,--wrap=dma_controller_remove_region',
  install: true,
)

subdir('card/firmware')
subdir('tests')
