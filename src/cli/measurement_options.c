#include "cli/measurement_options.h"

#include <string.h>

#include "base/text.h"
#include "calibrate/readers/readers.h"
#include "report/calibration.h"
#include "store/fits.h"

void cs_measurement_options_clear(CsMeasurementOptions *options)
{
    g_clear_pointer(&options->topology, cs_topology_free);
    g_clear_pointer(&options->measurements, cs_measurements_free);
}

gboolean cs_measurement_options_parse(CsMeasurementOptions *options, CsCli *cli, const GOptionEntry *extra,
                                      GError **error)
{
    const GOptionEntry shared[] = {
        CS_TOPOLOGY_OPTION(&options->topology_name),
        CS_OPTION("collective", 0, &options->collective, "What was measured, where a file does not say", "NAME"),
        CS_OPTION("nodes", 0, &options->nodes, "On how many nodes, likewise", "N"),
        CS_OPTION("ranks-per-node", 0, &options->ranks_per_node, "With how many ranks on each, likewise", "P"),
        CS_OPTION("algorithm", 0, &options->algorithm, "The NCCL_ALGO that was set, likewise", "A"),
        CS_OPTION("protocol", 0, &options->protocol, "The NCCL_PROTO that was set, likewise", "P"),
    };
    g_autoptr(GArray) entries = g_array_new(TRUE, TRUE, sizeof(GOptionEntry));
    for (; extra && extra->long_name; extra++)
        g_array_append_vals(entries, extra, 1);
    g_array_append_vals(entries, shared, G_N_ELEMENTS(shared));
    return cs_cli_parse(cli, (const GOptionEntry *)entries->data, error) &&
           cs_measurement_options_load_topology(options, cli, error);
}

gboolean cs_measurement_options_load_topology(CsMeasurementOptions *options, CsCli *cli, GError **error)
{
    cs_cli_use_scopes(cli, options->topology_name ? 1U << CS_SCOPE_TOPOLOGY : 0);
    if (options->topology_name)
        options->topology = cs_topology_load(options->topology_name, cli->settings, cli->warnings, error);
    return options->topology || !options->topology_name;
}

static gboolean read_given(CsMeasurementOptions *options, CsSetup *given, GError **error)
{
    CsCollective collective = CS_ALL_REDUCE;
    if (options->collective && !cs_collective_parse(options->collective, &collective, error))
        return cs_cli_blame("--collective", error);
    *given = (CsSetup){options->collective ? (int)collective : -1};
    return cs_cli_read_count(options->nodes, "--nodes", &given->nodes, error) &&
           cs_cli_read_count(options->ranks_per_node, "--ranks-per-node", &given->ranks_per_node, error) &&
           cs_measurements_force(options->measurements, given, options->algorithm, options->protocol, error);
}

gboolean cs_measurement_options_load(CsMeasurementOptions *options, CsCli *cli, char *const *paths, GError **error)
{
    CsSetup given = {0};
    options->measurements = cs_measurements_new();
    if (!read_given(options, &given, error))
        return FALSE;
    int node_gpus = given.ranks_per_node ? given.ranks_per_node
                    : options->topology  ? options->topology->node.gpus
                                         : CS_USUAL_HOST_GPUS;
    if (!cs_readers_load(options->measurements, (const char *const *)paths, node_gpus, cli->warnings, error))
        return FALSE;
    if (!options->measurements->rows->len)
        return cs_fail(error,
                       "found no measurements; they are the output of collsim-bench or of nccl-tests, a profiler's "
                       "trace, or CSV with the columns collective, nodes, ranks_per_node, size_bytes and time_us");
    return cs_measurements_settle(options->measurements, &given, error);
}

void cs_measurement_options_warn(const CsMeasurementOptions *options, CsCli *cli)
{
    g_autofree char *counts = cs_measurements_count_left_out(options->measurements);
    if (counts)
        cs_warn(cli->warnings, "measurements that a fit leaves out: %s", counts);
}

gboolean cs_measurement_options_check_fit(const CsMeasurementOptions *options, const CsCli *cli, const char *output,
                                          GError **error)
{
    /* A file that a fit wrote may be written again. */
    return cs_cli_require(options->topology_name, "--topology T", error) &&
           cs_cli_require(output, "-o OUT.yaml", error) &&
           (options->topology->calibration || !cs_text_same_file(output, options->topology_name) ||
            cs_fail(error, "writing %s would replace the topology", output)) &&
           cs_text_check_writable(output, error) && (cli->no_store || cs_store_check(cli->database, error));
}

gboolean cs_measurement_options_fit(CsMeasurementOptions *options, CsCli *cli, const char *output, GError **error)
{
    g_autoptr(CsOutcome) outcome = cs_calibrate(options->measurements, options->topology, cli->warnings, error);
    if (!outcome || !cs_text_save(output, outcome->summary.text, strlen(outcome->summary.text), error))
        return FALSE;
    cs_measurement_options_warn(options, cli);
    g_autofree char *name = g_utf8_make_valid(output, -1);
    outcome->summary.output = name;
    gboolean stored = cli->no_store || cs_fits_save(cli->database, outcome, error);
    cs_report_fit(cli->out, outcome, cli->format);
    return stored;
}
