#include "cost/collective.h"

#include "base/names.h"

const char *const cs_collective_names[] = {"broadcast",  "reduce",     "all_gather", "reduce_scatter",
                                           "all_reduce", "all_to_all", "send_recv",  NULL};
const char *const cs_algorithm_names[] = {"tree", "ring",     "collnet_direct", "collnet_chain", "nvls", "nvls_tree",
                                          "pat",  "one_shot", "two_shot",       "p2p",           NULL};
const char *const cs_protocol_names[] = {"ll", "ll128", "simple", NULL};
const char *const cs_reduction_names[] = {"sum", "avg", "max", "min", "product", NULL};

gboolean cs_collective_parse(const char *text, CsCollective *collective, GError **error)
{
    static const struct {
        const char *name;
        CsCollective collective;
    } aliases[] = {
        {"bcast", CS_BROADCAST},
        {"all_gather_into_tensor", CS_ALL_GATHER},
        {"all_gather_base", CS_ALL_GATHER},
        {"reduce_scatter_tensor", CS_REDUCE_SCATTER},
        {"reduce_scatter_base", CS_REDUCE_SCATTER},
        {"all_to_all_single", CS_ALL_TO_ALL},
        {"all_to_allv", CS_ALL_TO_ALL},
        {"p2p", CS_SEND_RECV},
    };
    const char *name = g_str_has_prefix(text, "nccl") ? text + 4 : text;
    int index = cs_names_find(cs_collective_names, name);
    for (gsize i = 0; index < 0 && i < G_N_ELEMENTS(aliases); i++)
        if (cs_names_equal(aliases[i].name, name))
            index = (int)aliases[i].collective;
    if (index < 0)
        return cs_names_parse(cs_collective_names, text, "collective", &index, error);
    *collective = (CsCollective)index;
    return TRUE;
}

double cs_collective_bus_factor(CsCollective collective, int ranks)
{
    double others = (ranks - 1.0) / ranks;
    if (collective == CS_ALL_REDUCE)
        return 2 * others;
    return cs_collective_is_sharded(collective) || collective == CS_ALL_TO_ALL ? others : 1;
}
