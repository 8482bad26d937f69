#include "report/estimates.h"

#include <math.h>

#include "base/units.h"

typedef struct {
    const char *collective, *dtype, *algorithm, *protocol;
    gint64 size, count, channels;
    double time, algorithm_bandwidth, bus_bandwidth, low, high;
} Row;

static const CsField row_fields[] = {
    CS_FIELD(Row, collective, "collective", NULL, TEXT),
    CS_FIELD(Row, size, "size_bytes", "size (B)", INT),
    CS_FIELD(Row, count, "count", "count", INT),
    CS_FIELD(Row, dtype, "dtype", "type", TEXT),
    CS_FIELD(Row, time, "time_us", "time (us)", REAL),
    CS_FIELD(Row, algorithm_bandwidth, "algbw_gb_per_s", "algbw (GB/s)", REAL),
    CS_FIELD(Row, bus_bandwidth, "busbw_gb_per_s", "busbw (GB/s)", REAL),
    CS_FIELD(Row, algorithm, "algorithm", "algorithm", TEXT),
    CS_FIELD(Row, protocol, "protocol", "protocol", TEXT),
    CS_FIELD(Row, channels, "channels", "channels", INT),
    CS_FIELD(Row, low, "time_low_us", "likely from", REAL),
    CS_FIELD(Row, high, "time_high_us", "to (us)", REAL),
    {0},
};
static const CsRecordType row_type = {"results", sizeof(Row), row_fields};

typedef struct {
    const char *algorithm, *protocol, *verdict;
    gint64 size, enabled, chosen;
    double latency, bandwidth, transfer, ranked, time;
} Rival;

static const CsField rival_fields[] = {
    CS_FIELD(Rival, size, "size_bytes", NULL, INT),
    CS_FIELD(Rival, algorithm, "algorithm", "algorithm", TEXT),
    CS_FIELD(Rival, protocol, "protocol", "protocol", TEXT),
    CS_FIELD(Rival, enabled, "enabled", NULL, BOOL),
    CS_FIELD(Rival, chosen, "chosen", NULL, BOOL),
    CS_FIELD(Rival, latency, "latency_us", "latency (us)", REAL),
    CS_FIELD(Rival, bandwidth, "bandwidth_gb_per_s", "bandwidth (GB/s)", REAL),
    CS_FIELD(Rival, transfer, "transfer_us", "transfer (us)", REAL),
    CS_FIELD(Rival, ranked, "ranked_time_us", "ranked at (us)", REAL),
    CS_FIELD(Rival, time, "time_us", "time (us)", REAL),
    CS_FIELD(Rival, verdict, "verdict", "verdict", TEXT),
    {0},
};
static const CsRecordType rival_type = {"candidates", sizeof(Rival), rival_fields};

static double or_none(double value)
{
    return value > 0 ? value : NAN;
}

double cs_report_bus_bandwidth(const CsCommunicator *comm, const CsCall *call, double time_us)
{
    return (double)call->size_bytes / or_none(time_us) / 1e3 *
           cs_collective_bus_factor(call->collective, comm->placement.ranks);
}

char *cs_report_estimate_title(const CsCommunicator *comm, CsCollective collective)
{
    const CsPlacement *placement = &comm->placement;
    return g_strdup_printf("%s on %d rank%s in %d node%s of %s, estimator %s", cs_collective_names[collective],
                           placement->ranks, placement->ranks == 1 ? "" : "s", placement->hosts,
                           placement->hosts == 1 ? "" : "s", comm->model->topology->name, comm->model->estimator->name);
}

static Row make_row(const CsCommunicator *comm, const CsCall *call, const CsEstimate *estimate)
{
    gboolean in_parts = cs_collective_is_sharded(call->collective) || call->collective == CS_ALL_TO_ALL;
    return (Row){cs_collective_names[call->collective],
                 cs_dtype_name(call->dtype),
                 cs_algorithm_names[estimate->algorithm],
                 cs_protocol_names[estimate->protocol],
                 call->size_bytes,
                 call->size_bytes / cs_dtype_bytes(call->dtype) / (in_parts ? comm->placement.ranks : 1),
                 estimate->channels,
                 estimate->time_us,
                 (double)call->size_bytes / or_none(estimate->time_us) / 1e3,
                 cs_report_bus_bandwidth(comm, call, estimate->time_us),
                 or_none(estimate->low_us),
                 or_none(estimate->high_us)};
}

static gboolean is_chosen(const CsCandidate *candidate, const CsEstimate *choice)
{
    return candidate->estimate.algorithm == choice->algorithm && candidate->estimate.protocol == choice->protocol;
}

static char *judge(const CsCandidate *candidate, const CsCandidate *winner)
{
    if (candidate->disabled)
        return g_strconcat("disabled: ", candidate->disabled, NULL);
    if (candidate == winner)
        return g_strdup("chosen");
    gboolean ranked = candidate->ranked.time_us > 0 && winner->ranked.time_us > 0;
    double ratio = ranked ? candidate->ranked.time_us / winner->ranked.time_us
                          : candidate->estimate.time_us / winner->estimate.time_us;
    if (ratio < 1)
        return g_strdup(ranked ? "lost: NCCL avoids long rings in fp8" : "lost: not NCCL's own choice");
    return ratio == 1 ? g_strdup("lost the tie") : g_strdup_printf("lost: %.1f%% slower", 100 * (ratio - 1));
}

static void add_rivals(CsTable *table, const CsCommunicator *comm, const CsCall *call, const CsEstimate *choice)
{
    g_autoptr(GArray) candidates = cs_estimator_explain(comm, call);
    const CsCandidate *all = (const CsCandidate *)(gconstpointer)candidates->data, *winner = all;
    for (guint i = 0; i < candidates->len; i++)
        winner = is_chosen(&all[i], choice) ? &all[i] : winner;
    for (guint i = 0; i < candidates->len; i++) {
        const CsEstimate *ranked = all[i].ranked.time_us > 0 ? &all[i].ranked : &all[i].estimate;
        g_autofree char *verdict = judge(&all[i], winner);
        double total = or_none(ranked->time_us), transfer = total - ranked->latency_us;
        Rival rival = {cs_algorithm_names[ranked->algorithm],
                       cs_protocol_names[ranked->protocol],
                       verdict,
                       call->size_bytes,
                       !all[i].disabled,
                       &all[i] == winner,
                       total - transfer,
                       (double)call->size_bytes / transfer / 1e3,
                       transfer,
                       total,
                       or_none(all[i].estimate.time_us)};
        cs_table_add_record(table, &rival_type, &rival);
    }
}

static void write_explained(GString *out, const CsCommunicator *comm, CsCall call, const CsTable *table,
                            const GArray *sizes, const CsEstimate *estimates, CsFormat format)
{
    g_autoptr(CsJson) json = cs_json_new(out);
    g_autoptr(CsTable) all = cs_table_of_records(&rival_type, NULL);
    if (format == CS_FORMAT_JSON)
        cs_json_open_results(json);
    for (guint i = 0; i < sizes->len; i++) {
        call.size_bytes = g_array_index(sizes, gint64, i);
        g_autoptr(CsTable) rivals = cs_table_of_records(&rival_type, NULL);
        g_autofree char *title =
            g_strdup_printf("Candidates at %s. The lowest ranked time (latency plus transfer) wins.",
                            cs_units_size(call.size_bytes).text);
        add_rivals(format == CS_FORMAT_CSV ? all : rivals, comm, &call, &estimates[i]);
        if (format != CS_FORMAT_JSON) {
            cs_render_section(out, title, rivals);
            continue;
        }
        yajl_gen_map_open(json);
        cs_json_row(json, table, i);
        cs_json_table(json, rival_type.name, rivals);
        yajl_gen_map_close(json);
    }
    if (format == CS_FORMAT_JSON)
        cs_json_close_results(json);
    if (format == CS_FORMAT_CSV)
        cs_render(out, all, format);
}

gboolean cs_report_estimates(GString *out, const CsCommunicator *comm, CsCall call, const GArray *sizes,
                             CsFormat format, gboolean explain, GError **error)
{
    g_autoptr(CsTable) table = cs_table_of_records(&row_type, NULL);
    g_autofree CsEstimate *estimates = g_new(CsEstimate, sizes->len);
    for (guint i = 0; i < sizes->len; i++) {
        call.size_bytes = g_array_index(sizes, gint64, i);
        if (!cs_estimator_run(comm, &call, &estimates[i], error))
            return FALSE;
        Row row = make_row(comm, &call, &estimates[i]);
        cs_table_add_record(table, &row_type, &row);
    }
    if (format == CS_FORMAT_TABLE) {
        g_autofree char *title = cs_report_estimate_title(comm, call.collective);
        cs_render_plain(out, title);
        g_string_append(out, "\n\n");
    }
    if (format == CS_FORMAT_TABLE || !explain)
        cs_render(out, table, format);
    if (explain)
        write_explained(out, comm, call, table, sizes, estimates, format);
    return TRUE;
}
