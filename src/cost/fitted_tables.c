#include "cost/fitted_tables.h"

#include "base/catalog.h"
#include "base/yaml.h"

const char *const cs_hardware_class_names[] = {"nvlink", "pcie", "infiniband_roce", "other_fabrics", NULL};
static const char *const host_names[] = {"up_to_gen3", "from_gen4", NULL};
static const char *const size_names[] = {"small", "large"};

#define GROUP(field, names)                                                                                            \
    {                                                                                                                  \
#field, names, (int)(offsetof(CsFittedParams, field) / sizeof(double))                                         \
    }

static const struct {
    const char *key;
    const char *const *names; /* NULL for a lone value */
    int first;
} groups[] = {
    GROUP(launch_us, NULL),
    GROUP(protocol_launch_us, cs_protocol_names),
    GROUP(latency_scale, cs_generation_names),
    GROUP(nvlink_hop_us, cs_protocol_names),
    GROUP(pcie_hop_us, cs_protocol_names),
    GROUP(fabric_hop_us, cs_fabric_names),
    GROUP(simple_trips, NULL),
    GROUP(proxy_hop_us, cs_protocol_names),
    GROUP(nvls_us, NULL),
    GROUP(p2p_launch_us, NULL),
    GROUP(p2p_peer_us, NULL),
    GROUP(chain_exposure, cs_protocol_names),
    GROUP(nvlink_share, cs_generation_names),
    GROUP(nvls_share, cs_generation_names),
    GROUP(pcie_share, NULL),
    GROUP(pcie_duplex_share, host_names),
    GROUP(pcie_crowd_share, NULL),
    GROUP(fabric_share, cs_fabric_names),
    GROUP(network_tree_share, NULL),
    GROUP(network_p2p_share, NULL),
    GROUP(congestion, NULL),
    GROUP(nvls_congestion, NULL),
    GROUP(link_norm, NULL),
    GROUP(channel_gb_per_s, cs_protocol_names),
    GROUP(network_channel_gb_per_s, cs_protocol_names),
    GROUP(p2p_channel_gb_per_s, NULL),
    GROUP(p2p_network_channel_gb_per_s, NULL),
    GROUP(nvlink_ramp_us, cs_protocol_names),
    GROUP(nvls_ramp_us, NULL),
    GROUP(pcie_ramp_us, NULL),
    GROUP(ring_ramp_hops, cs_protocol_names),
    GROUP(chain_ramp_scale, NULL),
    GROUP(tree_ramp_hops, cs_protocol_names),

    GROUP(local_onset_us, NULL),
    GROUP(network_onset_us, NULL),
    GROUP(shot_launch_us, NULL),
    GROUP(shot_barrier_us, NULL),
    GROUP(shot_share, NULL),
};

typedef void (*ParamReader)(CsFields *fields, const char *key, int index, gpointer target);

static void read_params(CsFields *fields, ParamReader read, gpointer target)
{
    for (gsize i = 0; i < G_N_ELEMENTS(groups); i++) {
        if (!groups[i].names) {
            read(fields, groups[i].key, groups[i].first, target);
            continue;
        }
        CsFields *group = cs_fields_map(fields, groups[i].key);
        for (int j = 0; groups[i].names[j]; j++)
            read(group, groups[i].names[j], groups[i].first + j, target);
    }
}

static void read_value(CsFields *fields, const char *key, int index, gpointer params)
{
    cs_fields_require(fields, key, NULL);
    *cs_fitted_param(params, index) = cs_fields_number(fields, key, 1, 1e-9, 1e6);
}

static void read_prior(CsFields *fields, const char *key, int index, gpointer target)
{
    CsFittedPriors *priors = target;
    double row[3] = {0};
    cs_fields_row(fields, key, row, 3);
    if (!(0 < row[0] && row[0] < row[1] && row[1] < row[2]))
        cs_fields_reject(fields, key, "expected [least, usual, most], rising from above 0");
    *cs_fitted_param(&priors->least, index) = row[0];
    *cs_fitted_param(&priors->usual, index) = row[1];
    *cs_fitted_param(&priors->most, index) = row[2];
}

gboolean cs_fitted_priors_load(CsFittedPriors *priors, GError **error)
{
    g_autoptr(CsDoc) doc = cs_yaml_load_shipped(CS_CATALOG_COLLECTIVES, "fitted-priors", error);
    if (!doc)
        return FALSE;
    g_autoptr(CsFields) fields = cs_fields_new(doc);
    read_params(fields, read_prior, priors);
    return cs_fields_finish(fields, error);
}

gboolean cs_fitted_tables_load(CsFittedTables *tables, GError **error)
{
    g_autoptr(CsDoc) doc = cs_yaml_load_shipped(CS_CATALOG_COLLECTIVES, "fitted", error);
    if (!doc)
        return FALSE;
    g_autoptr(CsFields) fields = cs_fields_new(doc);
    read_params(cs_fields_map(fields, "parameters"), read_value, &tables->params);
    CsFields *ranges = cs_fields_map(fields, "ranges"), *ground = cs_fields_map(fields, "measured");
    for (int i = 0; i < CS_HARDWARE_COUNT; i++) {
        CsFields *class = cs_fields_map(ranges, cs_hardware_class_names[i]);
        for (int large = 0; large < 2; large++)
            cs_fields_row(class, size_names[large], tables->ranges[i][large], 2);
    }
    tables->capability_count = cs_fields_integers(ground, "compute_capabilities", tables->capabilities,
                                                  CS_MOST_MEASURED_CAPABILITIES, 0, 1000);
    for (int i = 0; i < CS_FABRIC_COUNT; i++) {
        CsFields *fabric = cs_fields_map(ground, cs_fabric_names[i]);
        tables->fabrics[i].nodes = cs_fields_int(fabric, "nodes", 0, 0, CS_MOST_RANKS);
        tables->fabrics[i].port_bandwidth = cs_fields_rate(fabric, "per_gpu", 0);
    }
    return cs_fields_finish(fields, error);
}

static void write_params(GString *out, CsFittedParams params)
{
    for (gsize i = 0; i < G_N_ELEMENTS(groups); i++) {
        const double *values = cs_fitted_param(&params, groups[i].first);
        g_string_append_printf(out, "  %s: ", groups[i].key);
        for (int j = 0; groups[i].names && groups[i].names[j]; j++)
            g_string_append_printf(out, "%s%s: %.4g", j ? ", " : "{", groups[i].names[j], values[j]);
        if (groups[i].names)
            g_string_append(out, "}\n");
        else
            g_string_append_printf(out, "%.4g\n", *values);
    }
}

char *cs_fitted_tables_write(const CsFittedTables *tables)
{
    GString *out = g_string_new("# Written by scripts/refit-collectives.sh. fitted-priors.yaml says what each "
                                "parameter means.\nparameters:\n");
    write_params(out, tables->params);
    g_string_append(out, "\n# Measured over predicted time on clusters left out of the fit: the 10th and 90th "
                         "percentiles.\n# Large calls are those from 16 MiB.\nranges:\n");
    for (int i = 0; i < CS_HARDWARE_COUNT; i++)
        g_string_append_printf(out, "  %s: {small: [%.2f, %.2f], large: [%.2f, %.2f]}\n", cs_hardware_class_names[i],
                               tables->ranges[i][0][0], tables->ranges[i][0][1], tables->ranges[i][1][0],
                               tables->ranges[i][1][1]);
    g_string_append(out, "\n# The most that the measurements cover.\nmeasured:\n  compute_capabilities: [");
    for (int i = 0; i < tables->capability_count; i++)
        g_string_append_printf(out, "%s%d", i ? ", " : "", (int)tables->capabilities[i]);
    g_string_append(out, "]\n");
    for (int i = 0; i < CS_FABRIC_COUNT; i++)
        if (tables->fabrics[i].nodes)
            g_string_append_printf(out, "  %s: {nodes: %d, per_gpu: %g Gb/s}\n", cs_fabric_names[i],
                                   tables->fabrics[i].nodes, tables->fabrics[i].port_bandwidth * 8 / 1e9);
    return g_string_free(out, FALSE);
}

CsHardwareClass cs_hardware_class_of(const CsTopology *topology, const CsPlacement *placement)
{
    if (placement->domains == 1)
        return topology->node.interconnect == CS_INTERCONNECT_PCIE ? CS_HARDWARE_PCIE : CS_HARDWARE_NVLINK;
    return topology->network.kind <= CS_FABRIC_ROCE ? CS_HARDWARE_INFINIBAND : CS_HARDWARE_OTHER_FABRIC;
}

char *cs_fitted_tables_find_gap(const CsFittedTables *tables, const CsTopology *topology, const CsPlacement *placement)
{
    int capability = topology->gpu.compute_capability, seen = 0;
    for (int i = 0; i < tables->capability_count; i++)
        seen += tables->capabilities[i] == capability;
    if (!seen)
        return g_strdup_printf("a GPU of compute capability %d.%d", capability / 10, capability % 10);
    if (placement->domains == 1)
        return NULL;
    const char *fabric = cs_fabric_names[topology->network.kind];
    int nodes = tables->fabrics[topology->network.kind].nodes;
    double bandwidth = tables->fabrics[topology->network.kind].port_bandwidth;
    if (!nodes)
        return g_strdup_printf("a %s network", fabric);
    if (placement->hosts > nodes)
        return g_strdup_printf("more than %d nodes on %s", nodes, fabric);
    if (placement->port_bandwidth > 1.01 * bandwidth)
        return g_strdup_printf("more than %g Gb/s a GPU on %s", bandwidth * 8 / 1e9, fabric);
    if (topology->network.sharp)
        return g_strdup("in-network reduction");
    return placement->leaves > 1 && topology->network.oversubscription > 1 ? g_strdup("an oversubscribed spine") : NULL;
}
