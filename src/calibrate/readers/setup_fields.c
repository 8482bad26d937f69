#include "calibrate/readers/setup_fields.h"

#include "base/units.h"
#include "cluster/topology.h"

void cs_setup_fields_read(CsMeasurements *measurements, CsFields *fields, CsMeasurement *row)
{
    GError *causes[3] = {NULL};
    const char *name = cs_fields_text(fields, "collective", NULL);
    g_autofree char *lower = name ? g_ascii_strdown(name, -1) : NULL;
    if (lower && g_str_has_suffix(lower, "_perf"))
        *g_strrstr(lower, "_perf") = '\0';
    CsCollective collective;
    row->setup.collective = lower && cs_collective_parse(lower, &collective, &causes[0]) ? (int)collective : -1;
    cs_measurements_force(measurements, &row->setup, cs_fields_text(fields, "algorithm", NULL), NULL, &causes[1]);
    cs_measurements_force(measurements, &row->setup, NULL, cs_fields_text(fields, "protocol", NULL), &causes[2]);
    cs_fields_keep(fields, cs_fields_doc(fields, "collective"), causes[0]);
    cs_fields_keep(fields, cs_fields_doc(fields, "algorithm"), causes[1]);
    cs_fields_keep(fields, cs_fields_doc(fields, "protocol"), causes[2]);
    row->setup.nodes = cs_fields_int(fields, "nodes", 0, 1, CS_MOST_RANKS);
    row->setup.ranks_per_node = cs_fields_int(fields, "ranks_per_node", 0, 1, CS_MOST_RANKS);
    cs_fields_require(fields, "size_bytes", NULL);
    row->size_bytes = cs_fields_size(fields, "size_bytes", 0);
}

double cs_setup_fields_time(CsFields *fields, const char *key)
{
    cs_fields_require(fields, key, NULL);
    const char *text = cs_fields_text(fields, key, "1");
    gint64 ns;
    double us = cs_units_parse_time(text, &ns, NULL) ? (double)ns / 1e3 : cs_fields_number(fields, key, 1, -1e12, 1e12);
    if (us < 1e-3 || us > 1e12)
        cs_fields_reject(fields, key, "a time must be between 0.001 and 1e12 microseconds, not %s", text);
    return us;
}
