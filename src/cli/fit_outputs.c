/* plot fit and export tuner, which take files of measurements or a stored fit. */
#include <string.h>

#include "base/text.h"
#include "base/yaml.h"
#include "cli/measurement_options.h"
#include "report/fit_plot.h"
#include "report/gnuplot.h"
#include "report/tuner.h"
#include "store/fits.h"

#define FIT_OPTION(target) CS_OPTION("fit", 0, target, "The stored fit to use, without files (default: the last)", "ID")

/* For a stored fit, `options->topology` becomes the calibrated one. */
static CsOutcome *load_stored(CsMeasurementOptions *options, CsCli *cli, const char *fit, GError **error)
{
    int id = 0;
    if (options->topology) {
        cs_fail(error, "--topology goes with files of measurements; a stored fit has its own");
        return NULL;
    }
    if (!cs_cli_read_count(g_strcmp0(fit, "last") ? fit : NULL, "--fit", &id, error))
        return NULL;
    g_autoptr(CsOutcome) outcome = cs_fits_load(cli->database, id, error);
    CsDoc *doc =
        outcome ? cs_yaml_parse(outcome->summary.text ? outcome->summary.text : "", cli->database, error) : NULL;
    options->topology = doc ? cs_topology_new(doc, "the stored topology", NULL, NULL, error) : NULL;
    return options->topology ? g_steal_pointer(&outcome) : NULL;
}

static CsOutcome *load(CsMeasurementOptions *options, CsCli *cli, const char *fit, GError **error)
{
    if (!cli->arguments[0])
        return load_stored(options, cli, fit, error);
    if (fit) {
        cs_fail(error, "give files of measurements or --fit, not both");
        return NULL;
    }
    CsOutcome *outcome = cs_measurement_options_load(options, cli, cli->arguments, error) &&
                                 cs_measurements_check_known(options->measurements, error)
                             ? cs_calibrate_compare(options->measurements, options->topology, cli->warnings, error)
                             : NULL;
    if (outcome)
        cs_measurement_options_warn(options, cli);
    return outcome;
}

static gboolean run_plot(CsCli *cli, GError **error)
{
    char *output = NULL, *fit = NULL;
    g_auto(CsMeasurementOptions) options = {0};
    const GOptionEntry extra[] = {CS_PICTURE_OPTION(&output), FIT_OPTION(&fit), {0}};
    if (!cs_measurement_options_parse(&options, cli, extra, error) || !cs_cli_require(output, "-o FILE", error) ||
        !cs_gnuplot_check_path(output, error) ||
        (cli->arguments[0] && !cs_cli_require(options.topology_name, "--topology T", error)))
        return FALSE;
    g_autoptr(CsOutcome) outcome = load(&options, cli, fit, error);
    return outcome && cs_plot_fit(outcome, output, error);
}

static gboolean run_tuner(CsCli *cli, GError **error)
{
    char *output = NULL, *fit = NULL;
    g_auto(CsMeasurementOptions) options = {0};
    const GOptionEntry extra[] = {
        CS_OPTION("output", 'o', &output, "The plugin's file (default: standard output)", "FILE"),
        FIT_OPTION(&fit),
        {0}};
    if (!cs_measurement_options_parse(&options, cli, extra, error) ||
        (output && !cs_text_check_writable(output, error)))
        return FALSE;
    g_autoptr(CsOutcome) outcome = load(&options, cli, fit, error);
    g_autoptr(CsCostModel) model =
        outcome && options.topology ? cs_cost_model_new(options.topology, NULL, error) : NULL;
    g_autofree char *text =
        outcome && (model || !options.topology) ? cs_tuner_write(outcome, model, cli->warnings, error) : NULL;
    if (text && !output)
        g_string_append(cli->out, text);
    return text && (!output || cs_text_save(output, text, strlen(text), error));
}

const CsCommand cs_plot_fit_command = {"plot fit",
                                       "[MEASUREMENTS... --topology T] -o FILE",
                                       "Draw measured against predicted times, of the last fit or of files",
                                       "collsim plot fit -o fit.png",
                                       0,
                                       -1,
                                       run_plot};
const CsCommand cs_export_tuner_command = {"export tuner",
                                           "[MEASUREMENTS...] -o FILE",
                                           "Write the fastest measured algorithms for NCCL's example tuner plugin",
                                           "collsim export tuner ours.jsonl --topology ours.yaml -o nccl_tuner.conf",
                                           0,
                                           -1,
                                           run_tuner};
