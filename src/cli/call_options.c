#include "cli/call_options.h"

#include "base/units.h"

typedef struct {
    char *topology, *sizes, *ranks, *per_node, *stride, *dtype, *algorithm, *protocol, *estimator, *coalesced,
        *imbalance;
} Texts;

static gboolean read_call(CsCallOptions *options, const CsCli *cli, const Texts *texts, GError **error)
{
    CsCall *call = &options->call;
    call->collective = CS_ALL_REDUCE;
    if (cli->arguments[0] && !cs_collective_parse(cli->arguments[0], &call->collective, error))
        return FALSE;
    if (texts->dtype && !cs_dtype_parse(texts->dtype, &call->dtype, error))
        return cs_cli_blame("--dtype", error);
    if (texts->imbalance && !(cs_units_parse_number(texts->imbalance, &call->imbalance, error) &&
                              ((call->imbalance >= 1 && call->imbalance <= CS_MOST_RANKS) ||
                               cs_fail(error, "it must lie between 1 and the number of ranks"))))
        return cs_cli_blame("--imbalance", error);
    if (texts->imbalance && call->collective != CS_ALL_TO_ALL)
        cs_warn(cli->warnings, "--imbalance has no effect on %s", cs_collective_names[call->collective]);
    options->sizes = cs_units_parse_sizes(texts->sizes ? texts->sizes : "1K..8G", error);
    return (options->sizes || cs_cli_blame("--size", error)) &&
           cs_cli_read_count(texts->coalesced, "--coalesced", &call->coalesced, error);
}

static gboolean bind_group(CsCallOptions *options, const CsCli *cli, const Texts *texts, GError **error)
{
    int ranks = 0, per_node = 0, stride = 0;
    CsPlacement placement;
    if (!cs_cli_read_count(texts->ranks, "--ranks", &ranks, error) ||
        !cs_cli_read_count(texts->per_node, "--ranks-per-node", &per_node, error) ||
        !cs_cli_read_count(texts->stride, "--stride", &stride, error) ||
        !cs_placement_regular(options->topology, ranks, per_node, stride, &placement, error))
        return FALSE;
    CsCostModel *model = options->model = cs_cost_model_new(options->topology, texts->estimator, error);
    if (!model)
        return FALSE;
    if (!cs_selection_apply(&model->selection, texts->algorithm, NULL, error))
        return cs_cli_blame("--algorithm", error);
    if (!cs_selection_apply(&model->selection, NULL, texts->protocol, error))
        return cs_cli_blame("--protocol", error);
    gboolean tuned = (int)options->call.collective < CS_TUNED_COLLECTIVES;
    if ((texts->algorithm || texts->protocol) && !(tuned && model->estimator->obeys_selection))
        cs_warn(cli->warnings, "--algorithm and --protocol have no effect on %s",
                tuned ? model->estimator->name : cs_collective_names[options->call.collective]);
    options->comm = cs_cost_model_bind(model, &placement);
    cs_estimator_check_ground(options->comm, cli->warnings);
    return TRUE;
}

gboolean cs_call_options_parse(CsCallOptions *options, CsCli *cli, GOptionEntry extra, GError **error)
{
    Texts texts = {0};
    const GOptionEntry entries[] = {
        CS_TOPOLOGY_OPTION(&texts.topology),
        CS_OPTION("size", 's', &texts.sizes, "Whole-buffer sizes: 8K,1M, or 1K..8G (the default), which doubles",
                  "SIZES"),
        CS_OPTION("ranks", 0, &texts.ranks, "Ranks in the group (default: as many as fit)", "N"),
        CS_OPTION("ranks-per-node", 0, &texts.per_node, "Ranks on each node", "P"),
        CS_OPTION("stride", 0, &texts.stride, "GPUs from one rank to the next", "S"),
        CS_OPTION("dtype", 0, &texts.dtype, "The element type (default: bf16)", "D"),
        CS_OPTION("algorithm", 0, &texts.algorithm, "Force or limit the algorithm, as NCCL_ALGO does", "A"),
        CS_OPTION("protocol", 0, &texts.protocol, "Force or limit the protocol, as NCCL_PROTO does", "P"),
        CS_OPTION("coalesced", 0, &texts.coalesced, "The size is that of N calls in one group", "N"),
        CS_OPTION("imbalance", 0, &texts.imbalance, "For all_to_all: the busiest rank's bytes over the mean", "X"),
        CS_ESTIMATOR_OPTION(&texts.estimator),
        extra,
        {0},
    };
    if (!cs_cli_parse(cli, entries, error) || !read_call(options, cli, &texts, error) ||
        !cs_cli_require(texts.topology, "--topology", error))
        return FALSE;
    cs_cli_use_scopes(cli, 1U << CS_SCOPE_TOPOLOGY);
    options->topology = cs_topology_load(texts.topology, cli->settings, cli->warnings, error);
    return options->topology && bind_group(options, cli, &texts, error);
}

void cs_call_options_clear(CsCallOptions *options)
{
    g_clear_pointer(&options->sizes, g_array_unref);
    g_clear_pointer(&options->model, cs_cost_model_free);
    g_clear_pointer(&options->topology, cs_topology_free);
}
