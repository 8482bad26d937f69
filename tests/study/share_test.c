#include "study/share.h"

#include "databases.h"

#define ARRAY(id, min, max, count)                                                                                     \
    "SLURM_ARRAY_TASK_ID=" #id " SLURM_ARRAY_TASK_MIN=" #min " SLURM_ARRAY_TASK_MAX=" #max                             \
    " SLURM_ARRAY_TASK_COUNT=" #count

static const char *share_in(const char *given, const char *variables)
{
    g_auto(GStrv) environment = g_strsplit(variables, " ", -1);
    g_autoptr(GError) error = NULL;
    CsShare share;
    return cs_share_find(given, environment, &share, &error) ? format("%d/%d", share.index, share.count)
                                                             : format("%s", error->message);
}

START_TEST(reads_the_launchers_variables)
{
    static const char *const cases[][2] = {
        {"", "0/1"},
        {"SLURM_PROCID=0 SLURM_NTASKS=4", "0/1"}, /* a batch script itself */
        {"SLURM_PROCID=3 SLURM_NTASKS=8 SLURM_STEP_NUM_TASKS=4", "3/4"},
        {"OMPI_COMM_WORLD_RANK=5 OMPI_COMM_WORLD_SIZE=6 SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=2", "5/6"},
        {"PMI_RANK=1 PMI_SIZE=2", "1/2"},
        {ARRAY(1, 1, 4, 4), "0/4"},
        {ARRAY(30, 10, 40, 4), "2/4"},
        {ARRAY(7, 7, 7, 1), "0/1"},
        {ARRAY(2, 0, 2, 3) " SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=2", "5/6"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++)
        ck_assert_str_eq(share_in(NULL, cases[i][0]), cases[i][1]);
    ck_assert_str_eq(share_in("0/1", "PMI_RANK=1 PMI_SIZE=2"), "0/1");
    assert_contains(share_in(NULL, ARRAY(2, 1, 6, 3)), "not evenly spaced");
    assert_contains(share_in(NULL, "PMI_RANK=2 PMI_SIZE=2"), "$PMI_RANK");
    assert_contains(share_in("4/4", ""), "from 0");
}
END_TEST

START_TEST(each_point_has_one_owner)
{
    for (int count = 1; count <= 7; count++) {
        int held[7] = {0};
        for (int position = 0; position < 100; position++) {
            int owners = 0;
            for (int index = 0; index < count; index++) {
                owners += cs_share_holds((CsShare){index, count}, position);
                held[index] += cs_share_holds((CsShare){index, count}, position);
            }
            ck_assert_int_eq(owners, 1);
        }
        for (int index = 0; index < count; index++)
            ck_assert(held[index] == 100 / count || held[index] == 100 / count + 1);
    }
}
END_TEST

START_TEST(the_slurm_script_shares_a_sweep)
{
    write_small_graph();
    /* More tasks than points: some have nothing valid, and one has nothing at all. */
    expect_shell(
        "for id in $(seq 1 13); do " ARRAY($id, 1, 13, 13) " COLLSIM=\"$COLLSIM_PROGRAM\" "
                                                           "\"$COLLSIM_SOURCE/scripts/sweep.sbatch\" " SHARED_SWEEP
                                                           "; done; \"$COLLSIM_PROGRAM\" merge collsim.*-of-13.db");
    expect_whole_sweep();
}
END_TEST

void share_tests(Suite *suite)
{
    add_unit_tests(suite, reads_the_launchers_variables, each_point_has_one_owner, the_slurm_script_shares_a_sweep);
}
