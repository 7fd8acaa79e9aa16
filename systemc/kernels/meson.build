kernels_dep = declare_dependency(include_directories: project_includes, dependencies: threads_dep)
