#include "cli/call_options.h"
#include "report/bandwidth.h"
#include "report/estimates.h"

static gboolean run(CsCli *cli, GError **error)
{
    gboolean explain = FALSE;
    g_auto(CsCallOptions) options = {0};
    GOptionEntry extra = CS_SWITCH("explain", &explain, "Show every candidate, and why the others lost");
    return cs_call_options_parse(&options, cli, extra, error) &&
           cs_report_estimates(cli->out, options.comm, options.call, options.sizes, cli->format, explain, error);
}

const CsCommand cs_estimate_command = {
    "estimate",
    "COLLECTIVE --topology T",
    "Estimate a collective's time over sizes",
    "collsim estimate all_reduce --topology dgx-h100 --set topology.nodes=4 --size 1M..1G",
    1,
    1,
    run};

static gboolean run_plot(CsCli *cli, GError **error)
{
    char *output = NULL;
    g_auto(CsCallOptions) options = {0};
    return cs_call_options_parse(&options, cli, (GOptionEntry)CS_PICTURE_OPTION(&output), error) &&
           cs_cli_require(output, "-o FILE", error) &&
           cs_plot_bandwidth(options.comm, options.call, options.sizes, output, error);
}

const CsCommand cs_plot_bandwidth_command = {
    "plot bandwidth",
    "[COLLECTIVE] --topology T -o FILE",
    "Draw bus bandwidth against size, for each algorithm and protocol",
    "collsim plot bandwidth all_reduce --topology dgx-h100 --set topology.nodes=4 -o bandwidth.png",
    0,
    1,
    run_plot};
