#include "report/machines.h"

#include "base/units.h"

typedef struct {
    const char *name, *gpu, *interconnect, *network, *description, *cpu;
    gint64 nodes, node_gpus, gpus, nvlink_domain, nics, memory, pcie_gen, nodes_per_leaf;
    double intra, nic, oversubscription;
} Row;

static const CsField fields[] = {
    CS_FIELD(Row, name, "name", "name", TEXT),
    CS_FIELD(Row, gpu, "gpu", "gpu", TEXT),
    CS_FIELD(Row, memory, "gpu_memory_bytes", NULL, BYTES),
    CS_FIELD(Row, nodes, "nodes", "nodes", INT),
    CS_FIELD(Row, node_gpus, "node_gpus", "GPUs each", INT),
    CS_FIELD(Row, gpus, "gpus", NULL, INT),
    CS_FIELD(Row, interconnect, "interconnect", "inside", TEXT),
    CS_FIELD(Row, intra, "intra_gb_per_s", NULL, REAL),
    CS_FIELD(Row, cpu, "cpu", NULL, TEXT),
    CS_FIELD(Row, pcie_gen, "pcie_gen", NULL, INT),
    CS_FIELD(Row, nvlink_domain, "nvlink_domain", NULL, INT),
    CS_FIELD(Row, network, "network", "network", TEXT),
    CS_FIELD(Row, nics, "nics", "NICs", INT),
    CS_FIELD(Row, nic, "nic_gbit_per_s", "Gb/s each", REAL),
    CS_FIELD(Row, nodes_per_leaf, "nodes_per_leaf", NULL, INT),
    CS_FIELD(Row, oversubscription, "oversubscription", NULL, REAL),
    CS_FIELD(Row, description, "description", "description", TEXT),
    {0},
};
static const CsRecordType row_type = {"topologies", sizeof(Row), fields};

void cs_report_topology_list(GString *out, const GPtrArray *topologies, CsFormat format)
{
    g_autoptr(CsTable) table = cs_table_of_records(&row_type, NULL);
    table->exact = TRUE;
    for (guint i = 0; i < topologies->len; i++) {
        const CsTopology *t = g_ptr_array_index(topologies, i);
        Row row = {t->name,
                   t->gpu.name,
                   cs_interconnect_names[t->node.interconnect],
                   t->network.nics ? cs_fabric_names[t->network.kind] : NULL,
                   t->description,
                   cs_cpu_names[t->node.cpu],
                   t->nodes,
                   t->node.gpus,
                   cs_topology_ranks(t),
                   t->nvlink_domain,
                   t->network.nics,
                   t->gpu.memory_bytes,
                   t->node.pcie_gen,
                   t->network.nodes_per_leaf,
                   cs_topology_intra_bandwidth(t) / 1e9,
                   t->network.nic_bandwidth * 8 / 1e9,
                   t->network.oversubscription};
        cs_table_add_record(table, &row_type, &row);
    }
    cs_render(out, table, format);
}

static void describe_network(GString *out, const CsTopology *topology)
{
    if (!topology->network.nics) {
        g_string_append(out, "network    none\n");
        return;
    }
    g_string_append_printf(out, "network    %s, %d x %g Gb/s a node (%g GB/s a GPU)%s",
                           cs_fabric_names[topology->network.kind], topology->network.nics,
                           topology->network.nic_bandwidth * 8 / 1e9,
                           topology->network.nic_bandwidth * topology->network.nics / topology->node.gpus / 1e9,
                           topology->network.sharp ? ", with SHARP" : "");
    if (topology->network.nodes_per_leaf < topology->nodes)
        g_string_append_printf(out, "; %d nodes a leaf, oversubscribed %g:1", topology->network.nodes_per_leaf,
                               topology->network.oversubscription);
    g_string_append_c(out, '\n');
}

void cs_report_topology(GString *out, const CsTopology *topology, CsFormat format)
{
    if (format != CS_FORMAT_TABLE) {
        g_autoptr(GPtrArray) one = g_ptr_array_new();
        g_ptr_array_add(one, (gpointer)topology);
        cs_report_topology_list(out, one, format);
        return;
    }
    const CsGpu *gpu = &topology->gpu;
    g_autofree char *title =
        g_strconcat(topology->name, *topology->description ? ": " : "", topology->description, NULL);
    cs_render_plain(out, title);
    g_string_append_printf(out, "\nsize       %d GPUs: %d node%s of %d\ngpu        ", cs_topology_ranks(topology),
                           topology->nodes, topology->nodes == 1 ? "" : "s", topology->node.gpus);
    cs_render_plain(out, gpu->name);
    g_string_append_printf(out, ", %s at %g GB/s, %g TFLOP/s in fp16, %d SMs\n", cs_units_size(gpu->memory_bytes).text,
                           gpu->memory_bandwidth / 1e9, gpu->fp16_flops / 1e12, gpu->sms);
    g_string_append_printf(out, "inside     %s, %.0f GB/s a GPU each way",
                           cs_interconnect_names[topology->node.interconnect],
                           cs_topology_intra_bandwidth(topology) / 1e9);
    if (topology->nvlink_domain > 1)
        g_string_append_printf(out, ", across %d nodes", topology->nvlink_domain);
    g_string_append_printf(out, "; %s CPU, PCIe Gen%d\n", cs_cpu_names[topology->node.cpu], topology->node.pcie_gen);
    describe_network(out, topology);
    int overrides = cs_doc_length(cs_doc_get(topology->doc, "overrides")), version = topology->nccl.version;
    g_string_append_printf(out, "nccl       %d.%d.%d\n", version / 10000, version / 100 % 100, version % 100);
    if (overrides)
        g_string_append_printf(out, "overrides  %d\n", overrides);
    if (topology->calibration)
        g_string_append(out, "calibrated yes\n");
}
