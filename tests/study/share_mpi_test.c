/* A sweep under Open MPI, on this host alone. */
#include "databases.h"

START_TEST(open_mpi_shares_a_sweep)
{
    write_small_graph();
    expect_shell("mpirun -n 3 --host localhost:3 --allow-run-as-root --oversubscribe --mca oob_tcp_if_include lo "
                 "--mca pml ob1 --mca btl self,vader \"$COLLSIM_PROGRAM\" sweep " SHARED_SWEEP);
    for (int i = 0; i < 3; i++)
        ck_assert_str_eq(sql(format("collsim.%d-of-3.db", i), "select count(*) from points"), "4");
    collsim_json("merge collsim.2-of-3.db");
    assert_contains(collsim("show s").out, "4 of 12 points");
    for (int round = 0; round < 2; round++) {
        collsim_json("merge collsim.0-of-3.db collsim.1-of-3.db collsim.2-of-3.db collsim.db");
        expect_whole_sweep();
    }
    /* Other shares find the merged runs, and merging those adds none. */
    ck_assert_str_eq(text_at(collsim_json("sweep " SHARED_SWEEP " --share 0/2"), "results.0.reused"), "true");
    ck_assert_str_eq(text_at(collsim_json("merge collsim.0-of-2.db"), "results.0.runs_added"), "0");
    expect_whole_sweep();
}
END_TEST

void share_mpi_tests(Suite *suite)
{
    add_unit_tests(suite, open_mpi_shares_a_sweep);
}
