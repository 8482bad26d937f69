# collsim-bench's own objects, linked to a double of CUDA, cuBLAS and NCCL.
has_mpirun = false
if bench_found
  bench_double = executable(
    'collsim-bench-double',
    'double/cublas.c', 'double/cuda.c', 'double/exchange.c', 'double/launch.c', 'double/machine.c', 'double/nccl.c',
    'double/stream.c',
    dependencies: [bench_host_dep, library_dep], link_args: '-Wl,--wrap=gethostname')
  programs += [bench, bench_double]
  environment += {
    'COLLSIM_BENCH_REAL': bench.full_path(),
    'COLLSIM_BENCH_DOUBLE': bench_double.full_path(),
    'COLLSIM_NVCC': nvcc.full_path(),
  }
  # The tests give mpirun Open MPI's flags.
  mpirun = find_program('mpirun', required: false)
  has_mpirun = mpi.found() and mpirun.found() and run_command(mpirun, '--version', check: false).stdout().contains('Open MPI')
endif

# Suites are left out where their programs are missing.
runnable = {}
foreach name, cases : suites
  if not name.startswith('bench/') or (name.startswith('bench/bench_mpi') ? has_mpirun : bench_found)
    runnable += {name: cases}
  else
    message('Leaving out the tests of ' + name)
  endif
endforeach
suites = runnable
