ntt_core_dep = declare_dependency(include_directories: project_includes)
