/* The commands that draw stored runs: plot timeline, memory, breakdown and sweep. */
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/fields.h"
#include "base/units.h"
#include "base/yaml.h"
#include "cli/stored.h"
#include "report/breakdown.h"
#include "report/gnuplot.h"
#include "report/memory_plot.h"
#include "report/sweep_plot.h"
#include "report/timeline.h"
#include "report/timeline_text.h"
#include "study/recall.h"

enum { MOST_TIMELINES = 16, USUAL_WIDTH = 100, LEAST_WIDTH = 40, MOST_WIDTH = 2000 };

#define RANKS_OPTION(target, help) CS_OPTION("ranks", 0, target, help, "0,8..11")

static gboolean check_output(const char *output, GError **error)
{
    return cs_cli_require(output, "-o FILE", error) && cs_gnuplot_check_path(output, error);
}

static CsRecall *recall_runs(CsCli *cli, CsStore *store, guint most, GError **error)
{
    return cs_recall_new(store, (const char *const *)cli->arguments, most, cli->warnings, error);
}

/* Leaves `ranks` alone if `text` is NULL. */
static gboolean read_ranks(const char *text, GArray **ranks, GError **error)
{
    if (!text)
        return TRUE;
    g_autofree char *yaml = g_strdup_printf(*text == '[' ? "{ranks: %s}" : "{ranks: [%s]}", text);
    g_autoptr(CsDoc) doc = cs_yaml_parse_argument(yaml, "--ranks", error);
    if (!doc)
        return FALSE;
    g_autoptr(CsFields) fields = cs_fields_new(doc);
    *ranks = cs_fields_indices(fields, "ranks", CS_MOST_RANKS);
    return cs_fields_finish(fields, error);
}

static gboolean read_window(const char *from, const char *to, CsTimelineView *view, GError **error)
{
    if (from && strcmp(from, "0") != 0 && !cs_units_parse_time(from, &view->from_ns, error))
        return cs_cli_blame("--from", error);
    if (to && !cs_units_parse_time(to, &view->to_ns, error))
        return cs_cli_blame("--to", error);
    return !to || view->to_ns > view->from_ns || cs_fail(error, "--to %s is not after the start of the window", to);
}

static int find_width(void)
{
    struct winsize size;
    return !ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) && size.ws_col ? CLAMP(size.ws_col, LEAST_WIDTH, MOST_WIDTH)
                                                                   : USUAL_WIDTH;
}

static gboolean run_timeline(CsCli *cli, GError **error)
{
    char *output = NULL, *list = NULL, *from = NULL, *to = NULL;
    gboolean recorded = FALSE;
    const GOptionEntry options[] = {
        CS_OPTION("output", 'o', &output, "The picture: .png, .svg, .pdf or .gp (default: text)", "FILE"),
        RANKS_OPTION(&list, "The ranks to draw (default: each distinct one, up to 32)"),
        CS_OPTION("from", 0, &from, "The start of the window, such as 120ms", "TIME"),
        CS_OPTION("to", 0, &to, "Its end", "TIME"),
        CS_SWITCH("recorded", &recorded, "Above the runs, draw the profile that the first was made from"),
        {0},
    };
    g_autoptr(CsStore) store = cs_cli_open_store(cli, options, error);
    g_autoptr(GArray) ranks = NULL;
    CsTimelineView view = {0};
    if (!store || (output && !check_output(output, error)) || !read_ranks(list, &ranks, error) ||
        !read_window(from, to, &view, error))
        return FALSE;
    g_autoptr(CsRecall) recall = recall_runs(cli, store, MOST_TIMELINES, error);
    if (!recall)
        return FALSE;
    for (guint i = 0; i < recall->results->len; i++)
        if (!cs_recall_timeline(recall, i, ranks, cs_lanes_picks, error))
            return FALSE;
    if (recorded && !cs_recall_add_recording(recall, ranks, error))
        return FALSE;
    view.labels = recall->labels;
    return output ? cs_plot_timeline_view(recall->results, view, output, error)
                  : cs_timeline_write(cli->out, recall->results, view, find_width(), error);
}

static GArray *find_fullest(const CsRun *run)
{
    int fullest = 0;
    gint64 highest = 0;
    for (int class = 0; class < cs_job_classes(run->job); class ++) {
        gint64 bytes = cs_memory_peak(run, class, NULL).bytes;
        fullest = bytes > highest ? class : fullest;
        highest = MAX(highest, bytes);
    }
    GArray *classes = cs_ints_new();
    cs_ints_add(classes, fullest);
    return classes;
}

static gboolean add_panels(const CsRecall *recall, guint index, const GArray *ranks, GArray *panels, GError **error)
{
    g_auto(CsReplay) replay = {0};
    if (!cs_recall_replay(recall, index, &replay, error))
        return FALSE;
    g_autoptr(GArray) classes = ranks ? cs_recall_classes(recall, &replay, ranks, error) : find_fullest(replay.run);
    if (!classes)
        return FALSE;
    if (panels->len + classes->len > CS_MOST_PANELS)
        return cs_fail(error, "a picture holds %d curves; choose fewer runs or ranks", CS_MOST_PANELS);
    CS_EACH (class, cs_ints_span(classes)) {
        CsMemoryPanel panel = {cs_recall_result(recall, index),
                               g_strdup_printf("%s, rank %d", (const char *)g_ptr_array_index(recall->labels, index),
                                               cs_fold_class(replay.run->job->fold, class)->rank),
                               cs_memory_curve(replay.run, class)};
        g_array_append_val(panels, panel);
    }
    return TRUE;
}

static gboolean run_memory(CsCli *cli, GError **error)
{
    char *output = NULL, *list = NULL;
    const GOptionEntry options[] = {CS_PICTURE_OPTION(&output),
                                    RANKS_OPTION(&list, "The ranks to draw (default: the one with the highest peak)"),
                                    {0}};
    g_autoptr(CsStore) store = cs_cli_open_store(cli, options, error);
    g_autoptr(GArray) ranks = NULL;
    if (!store || !check_output(output, error) || !read_ranks(list, &ranks, error))
        return FALSE;
    g_autoptr(CsRecall) recall = recall_runs(cli, store, CS_MOST_PANELS, error);
    g_autoptr(GArray) panels = cs_memory_panels_new();
    for (guint i = 0; recall && i < recall->results->len; i++)
        if (!add_panels(recall, i, ranks, panels, error))
            return FALSE;
    return recall && cs_plot_memory(panels, output, error);
}

static gboolean run_breakdown(CsCli *cli, GError **error)
{
    char *output = NULL;
    const GOptionEntry options[] = {CS_PICTURE_OPTION(&output), {0}};
    g_autoptr(CsStore) store = cs_cli_open_store(cli, options, error);
    g_autoptr(CsRecall) recall =
        store && check_output(output, error) ? recall_runs(cli, store, CS_MOST_BARS, error) : NULL;
    return recall && cs_plot_breakdown(recall->results, recall->labels, output, error);
}

static gboolean run_sweep(CsCli *cli, GError **error)
{
    char *output = NULL, *x = NULL, *y = NULL, *metric = NULL;
    g_auto(GStrv) conditions = NULL;
    const GOptionEntry options[] = {
        CS_PICTURE_OPTION(&output),
        CS_OPTION("x", 0, &x, "The key along the bottom (default: the quantity with the most values)", "KEY"),
        CS_OPTION("y", 0, &y, "A second key, which makes it a heat map", "KEY"),
        CS_OPTION("metric", 0, &metric, "What to draw: step_time_us (the default), mfu, peak_memory_bytes...", "M"),
        {"where", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &conditions, "Only the points with this value", "KEY=VALUE"},
        {0},
    };
    g_autoptr(CsStore) store = cs_cli_open_store(cli, options, error);
    g_autoptr(CsStudy) study =
        store && check_output(output, error) ? cs_store_load_study(store, cs_cli_run(cli), error) : NULL;
    if (!study)
        return FALSE;
    if (study->points->len < study->size && !strcmp(study->command, "sweep"))
        cs_warn(cli->warnings, "only %u of the sweep's %" G_GINT64_FORMAT " points are in %s", study->points->len,
                study->size, cli->database);
    for (char **condition = conditions; condition && *condition; condition++)
        if (!cs_grid_narrow(study, *condition, error))
            return cs_cli_blame("--where", error);
    g_autoptr(CsGrid) grid = cs_grid_new(study, (CsGridRequest){x, y, metric}, error);
    return grid && cs_plot_sweep(grid, output, error);
}

const CsCommand cs_plot_timeline_command = {"plot timeline",
                                            "[RUN...] [-o FILE]",
                                            "Draw stored runs' timelines on one axis",
                                            "collsim plot timeline last --ranks 0,8 --to 50ms -o overlap.svg",
                                            0,
                                            -1,
                                            run_timeline};
const CsCommand cs_plot_memory_command = {"plot memory",
                                          "[RUN...] -o FILE",
                                          "Draw stored runs' GPU memory over time",
                                          "collsim plot memory last -o memory.png",
                                          0,
                                          -1,
                                          run_memory};
const CsCommand cs_plot_breakdown_command = {"plot breakdown",
                                             "[RUN...] -o FILE",
                                             "Draw where the time goes, a bar for each stored run",
                                             "collsim plot breakdown last -o breakdown.png",
                                             0,
                                             -1,
                                             run_breakdown};
const CsCommand cs_plot_sweep_command = {
    "plot sweep",
    "[RUN] -o FILE",
    "Draw a stored sweep as lines or a heat map",
    "collsim plot sweep last --x nodes --y nic_bandwidth --metric mfu -o sweep.png",
    0,
    1,
    run_sweep};
