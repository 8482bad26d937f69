/* The options and steps that the commands which read measurements share. */
#pragma once

#include "calibrate/calibrate.h"
#include "cli/cli.h"

typedef struct {
    char *topology_name, *collective, *nodes, *ranks_per_node, *algorithm, *protocol;
    CsTopology *topology; /* NULL unless it was given */
    CsMeasurements *measurements;
} CsMeasurementOptions;

void cs_measurement_options_clear(CsMeasurementOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CsMeasurementOptions, cs_measurement_options_clear)

/* Parses the command line, which has `extra` too, a list that may be NULL; and loads the topology. */
gboolean cs_measurement_options_parse(CsMeasurementOptions *options, CsCli *cli, const GOptionEntry *extra,
                                      GError **error);

/* For a command that parses its own line. There need be no topology. */
gboolean cs_measurement_options_load_topology(CsMeasurementOptions *options, CsCli *cli, GError **error);

/* Reads a NULL-terminated list of files, which must hold a measurement. */
gboolean cs_measurement_options_load(CsMeasurementOptions *options, CsCli *cli, char *const *paths, GError **error);

/* Fits what was loaded, writes and stores the result, and reports it. */
gboolean cs_measurement_options_fit(CsMeasurementOptions *options, CsCli *cli, const char *output, GError **error);

/* Checks, before any work, that a fit can be written. */
gboolean cs_measurement_options_check_fit(const CsMeasurementOptions *options, const CsCli *cli, const char *output,
                                          GError **error);

#define CS_CALIBRATED_OPTION(target) CS_OPTION("output", 'o', target, "The calibrated topology to write", "OUT.yaml")

/* Warns of the rows that are left out, with their count. */
void cs_measurement_options_warn(const CsMeasurementOptions *options, CsCli *cli);
