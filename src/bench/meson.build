# collsim-bench, the GPU program.
