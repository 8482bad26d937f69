/* collsim-bench and the double under a real mpirun. */
#include "bench/runs.h"

#define TWO_BY_TWO "{extends: dgx-h100, nodes: 2, node: {gpus: 2}, network: {nics: 2}}"

START_TEST(the_real_program_finds_no_gpu)
{
    expect_run("CUDA_VISIBLE_DEVICES= " MPIRUN "-n 2 " REAL, 4, "collsim-bench: no usable GPU");
}
END_TEST

/* A folder in the id file's place shows which way the id went. */
START_TEST(the_id_travels_by_mpi_unless_a_file_is_named)
{
    play(TWO_BY_TWO);
    expect_run("mkdir out.jsonl.id; " MPIRUN "-n 4 " DOUBLE "--max-size 4K --kinds launch,collective", 0,
               "2x2 (nodes x GPUs)");
    ck_assert_int_eq(count_with("\"failed\""), 0);
    ck_assert_int_eq(count_with("\"algorithm\":null"), 63); /* 7 collectives, 3 sizes, 3 groups */
    ck_assert_str_eq(column(lines_with("\"pat\""), "check"), "ok ok ok ok");
    expect_run(MPIRUN "-n 4 " DOUBLE SWEEP "--id-file out.jsonl.id --timeout 5", 1, "in the way");
    expect_run(MPIRUN "-n 4 " DOUBLE SWEEP "--id-file id", 0, "3 measured, 0 skipped, 3 from before");
}
END_TEST

START_TEST(a_job_that_loses_a_rank_resumes)
{
    play(TWO_BY_TWO);
    ck_assert_int_ne(finish(start("DOUBLE_FAULT=die@2 " MPIRUN "-n 4 " DOUBLE SWEEP)).status, 0);
    ck_assert_str_eq(sizes_measured(), "1024 2048 4096");
    expect_run("DOUBLE_FAULT=hang@3 " MPIRUN "-n 4 " DOUBLE SWEEP "--timeout 5", 1,
               "timed out after 5 s waiting for its peers");
    expect_run(MPIRUN "-n 4 " DOUBLE SWEEP, 0, "3 from before");
    ck_assert_str_eq(sizes_measured(), ALL_OF_SWEEP);
}
END_TEST

void bench_mpi_tests(Suite *suite)
{
    add_unit_tests(suite, the_real_program_finds_no_gpu, the_id_travels_by_mpi_unless_a_file_is_named,
                   a_job_that_loses_a_rank_resumes);
}
