project('collsim', 'c', version: '0.1.0', meson_version: '>= 0.61',
        default_options: ['c_std=c17', 'warning_level=2', 'buildtype=release'])

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_POSIX_C_SOURCE=200809L',
  '-DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_68',
  '-DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_68',
  # The same input gives the same bytes out on every CPU.
  '-ffp-contract=off',
  cc.get_supported_arguments('-Wshadow', '-Wformat=2', '-Wmissing-prototypes', '-Wno-missing-field-initializers'),
  language: 'c')

libraries = [
  dependency('gio-2.0', version: '>= 2.68', include_type: 'system'),
  dependency('yaml-0.1'),
  dependency('sqlite3'),
  dependency('yajl', include_type: 'system'),
  dependency('cminpack', include_type: 'system'),
  dependency('zlib'),
  dependency('libprotobuf-c', include_type: 'system'),
  dependency('threads'),
  cc.find_library('m'),
]

data_dir = get_option('datadir') / 'collsim'
config = configuration_data()
config.set_quoted('CS_VERSION', meson.project_version())
config.set_quoted('CS_SOURCE_DIR', meson.project_source_root())
config.set_quoted('CS_DATA_FROM_BINDIR', '..' / data_dir)
config.set_quoted('CS_DATA_DIR', get_option('prefix') / data_dir)
configure_file(output: 'config.h', configuration: config)

subdir('src/workload/trace')
subdir('src')
subdir('src/bench')

collsim = executable('collsim', cli_sources, dependencies: library_dep, install: true)
if bench_found
  bench = executable('collsim-bench', kernels, dependencies: [bench_host_dep, cuda_libraries], install: true,
                     install_rpath: toolkit == '/usr' ? '' : toolkit / 'lib64')
endif
executable('collsim-refit', 'src/cli/refit.c', dependencies: library_dep)
executable('collsim-refit-training', 'src/cli/refit_training.c', dependencies: library_dep)

executable('collsim-estimates', 'tests/speed/estimates.c', dependencies: library_dep)

foreach folder : ['models', 'topologies', 'traces']
  install_subdir(folder, install_dir: data_dir)
endforeach

install_data('scripts/calibrate.sbatch', 'scripts/sweep.sbatch', install_dir: data_dir / 'scripts')
install_data('scripts/completion.bash', rename: 'collsim',
             install_dir: get_option('datadir') / 'bash-completion' / 'completions')
doc_dir = get_option('datadir') / 'doc' / 'collsim'
install_data('README.md', install_dir: doc_dir)
install_subdir('docs', install_dir: doc_dir, exclude_files: 'collsim.1.in')
custom_target('man page', input: 'docs/collsim.1.in', output: 'collsim.1', capture: true,
              command: [find_program('scripts/man.sh'), collsim, '@INPUT@'],
              install: true, install_dir: get_option('mandir') / 'man1')

check_dep = dependency('check', required: get_option('tests'), include_type: 'system')
if check_dep.found()
  subdir('tests')
endif
