#include "support.h"

#include "cluster/import/reading.h"

START_TEST(asks_for_what_a_matrix_does_not_say)
{
    write_file("smi.txt", "\t\x1b[4mGPU0\tGPU1\tNIC0\tCPU Affinity\x1b[0m\nGPU0\t X \tNV12\tPXB\t0-7\nGPU1\tNV12\t X "
                          "\tSYS\t8-15\nNIC0\tPXB\tSYS\t X \n");
    expect_refusal("topology import smi.txt", 2,
                   "topology.gpu=", "topology.network.kind=", "topology.network.nic_bandwidth=", NULL);
    collsim_json("topology import smi.txt -o t.yaml --set topology.gpu=a100-sxm-80gb --set topology.network.kind=roce "
                 "--set topology.network.nic_bandwidth=100Gb/s");
    const CsTopology *topology = topology_with("t.yaml", "");
    ck_assert(topology->node.gpus == 2 && topology->node.interconnect == CS_INTERCONNECT_NVLINK &&
              topology->node.sockets == 2);
    ck_assert(topology->network.nics == 1 && !topology->node.nics_on_cpu);
}
END_TEST

START_TEST(refuses_broken_files)
{
    expect_refusal(format("topology import %s", write_file("a", "GPU0 GPU1 CPU Affinity\nGPU0 X PIX 0-7\n")), 2,
                   "cut short", NULL);
    expect_refusal(format("topology import %s", write_file("a", "<system version='1'><cpu>")), 2, "a: ", NULL);
    expect_refusal(format("topology import %s", write_file("a", "hello")), 2, "neither", NULL);
}
END_TEST

static void compare(const CsDoc *row, const char *key, double value)
{
    if (at(row, key) || value > 0)
        ck_assert_msg(at(row, key) && number_at(row, key) == value, "%s: %s is %g", text_at(row, "file"), key, value);
}

START_TEST(gives_the_readings_of_real_files)
{
    const CsDoc *rows = reference_csv("nccl/topo/INDEX.csv");
    ck_assert_int_eq(cs_doc_length(rows), 16);
    for (int i = 0; i < cs_doc_length(rows); i++) {
        const CsDoc *row = cs_doc_at(rows, i);
        const char *path = reference_path(format("nccl/topo/%s", text_at(row, "file")));
        if (!at(row, "gpus")) {
            expect_refusal(format("topology import %s", path), 2, "no GPU", NULL);
            continue;
        }
        CsReading reading;
        ck_assert(cs_reading_parse(read_file(path), path, &reading, NULL));
        compare(row, "gpus", reading.gpus);
        compare(row, "compute_capability", reading.compute_capability);
        compare(row, "nvlinks_per_gpu", reading.nvlinks);
        compare(row, "nics", reading.nics);
        compare(row, "nic_gbps_each", reading.nic_bandwidth * 8 / 1e9);
        compare(row, "pcie_gen", reading.pcie_gen);
        compare(row, "numa_nodes", reading.numa_nodes);
        const char *layout = flow(at(row, "nvlink_layout"));
        ck_assert_int_eq(reading.interconnect, strstr(layout, "NVSwitch") ? CS_INTERCONNECT_NVSWITCH
                                               : strstr(layout, "mesh")   ? CS_INTERCONNECT_NVLINK
                                               : strstr(layout, "none")   ? CS_INTERCONNECT_PCIE
                                                                          : CS_UNSAID);
    }
}
END_TEST

void import_tests(Suite *suite)
{
    add_unit_tests(suite, asks_for_what_a_matrix_does_not_say, refuses_broken_files);
    add_reference_tests(suite, gives_the_readings_of_real_files);
}
