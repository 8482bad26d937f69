/* calibrate fit and calibrate show. */
#include "cli/measurement_options.h"
#include "report/calibration.h"

static gboolean run_fit(CsCli *cli, GError **error)
{
    char *output = NULL;
    g_auto(CsMeasurementOptions) options = {0};
    const GOptionEntry extra[] = {CS_CALIBRATED_OPTION(&output), {0}};
    return cs_measurement_options_parse(&options, cli, extra, error) &&
           cs_measurement_options_check_fit(&options, cli, output, error) &&
           cs_measurement_options_load(&options, cli, cli->arguments, error) &&
           cs_measurement_options_fit(&options, cli, output, error);
}

static gboolean run_show(CsCli *cli, GError **error)
{
    g_auto(CsMeasurementOptions) options = {0};
    if (!cs_measurement_options_parse(&options, cli, NULL, error) ||
        !cs_measurement_options_load(&options, cli, cli->arguments, error))
        return FALSE;
    g_autoptr(CsOutcome) outcome = cs_calibrate_compare(options.measurements, options.topology, cli->warnings, error);
    if (!outcome)
        return FALSE;
    g_autoptr(GError) unknown = NULL;
    if (!cs_measurements_check_known(options.measurements, &unknown))
        cs_warn(cli->warnings, "%s", unknown->message);
    cs_measurement_options_warn(&options, cli);
    cs_report_measurements(cli->out, outcome, cli->format);
    return TRUE;
}

const CsCommand cs_calibrate_fit_command = {
    "calibrate fit",
    "MEASUREMENTS... --topology T -o OUT.yaml",
    "Fit a topology to nccl-tests logs, CSV, traces or collsim-bench's output",
    "collsim calibrate fit all_reduce.log --topology dgx-h100 --set topology.nodes=4 -o ours.yaml",
    1,
    -1,
    run_fit};
const CsCommand cs_calibrate_show_command = {"calibrate show",
                                             "MEASUREMENTS...",
                                             "List the measurements in files, as a fit reads them",
                                             "collsim calibrate show all_reduce.log",
                                             1,
                                             -1,
                                             run_show};
