#include "report/timeline.h"

#include <string.h>

#include "base/lists.h"
#include "base/units.h"
#include "engine/intervals.h"
#include "report/gnuplot.h"

/* The y axis counts pixels down from the top of the plot. */
enum { LEFT = 190, RIGHT = 40, TOP = 64, BOTTOM = 140, PIXELS = CS_PLOT_WIDTH - LEFT - RIGHT };
enum { HEADING = 44, TALL_LANE = 46, SHORT_LANE = 24, GAP = 5, SHOWN_RANKS = 8, THIN = 3, LETTER = 9 };

static const struct {
    const char *kind, *title, *colour;
    gboolean dark;
} inks[] = {
    {"compute", "compute", CS_BLUE, TRUE},
    {"matmul", "matmul", CS_BLUE, TRUE},
    {"attention", "attention", CS_SKY, FALSE},
    {"pointwise", "memory-bound", CS_GREY, FALSE},
    {"all_gather", "all-gather", CS_GREEN, TRUE},
    {"reduce_scatter", "reduce-scatter", CS_ORANGE, FALSE},
    {"all_reduce", "all-reduce", CS_PURPLE, FALSE},
    {"all_to_all", "all-to-all", CS_YELLOW, FALSE},
    {"", "send, receive, other", "#5B4B8A", TRUE},
    {"", "waiting for peers", "#DADCE0", FALSE},
    {"", "exposed communication", CS_VERMILLION, TRUE},
};
enum { INKS = G_N_ELEMENTS(inks), FIRST_TRANSFER = 4, OTHER_TRANSFER = INKS - 3, PEER_WAIT, EXPOSED };

typedef struct {
    GString *script;
    GString *boxes[INKS];
    double unit_ns, pixel_ns;
    int y, lane_height;
    double (*cover)[INKS]; /* by pixel: the time that thin tasks of each kind spend in it */
} Canvas;

static int ink_of(const CsTaskRow *task)
{
    int ink = 0;
    while (ink < OTHER_TRANSFER && g_strcmp0(inks[ink].kind, task->kind) != 0)
        ink++;
    return ink;
}

static void add_box(Canvas *canvas, int ink, double start, double end, int height)
{
    g_string_append_printf(canvas->boxes[ink], "%.7g %.7g %d %d\n", start / canvas->unit_ns, end / canvas->unit_ns,
                           canvas->y, canvas->y + height);
}

static void add_label(Canvas *canvas, const char *text, double x, double y, const char *style)
{
    g_string_append(canvas->script, "set label ");
    cs_gnuplot_quote(canvas->script, text);
    g_string_append_printf(canvas->script, " at %.7g,%.7g front %s\n", x / canvas->unit_ns, y, style);
}

static void paint(Canvas *canvas, int ink, gint64 from, gint64 to, int height, const char *name)
{
    double start = (double)from, end = (double)to, pixel = canvas->pixel_ns;
    if (end - start < THIN * pixel) {
        for (int i = (int)MIN(start / pixel, PIXELS); i < PIXELS && i * pixel < end; i++)
            canvas->cover[i][ink] += MIN(end, (i + 1) * pixel) - MAX(start, i * pixel);
        return;
    }
    /* A hairline of space sets neighbours apart. */
    add_box(canvas, ink, start, name ? end - 0.8 * pixel : end, height);
    if (name && (double)(g_utf8_strlen(name, -1) + 1) * LETTER * pixel < end - start)
        add_label(canvas, name, (start + end) / 2, canvas->y + height / 2.0,
                  inks[ink].dark ? "center font ',10' tc rgb 'white'" : "center font ',10' tc rgb '" CS_INK "'");
}

static int commonest(const double *cover, double least)
{
    int best = -1;
    double total = 0;
    for (int ink = 0; ink < INKS; ink++) {
        total += cover[ink];
        best = best < 0 || cover[ink] > cover[best] ? ink : best;
    }
    return total >= least ? best : -1;
}

static void finish_lane(Canvas *canvas, const char *title, int height)
{
    for (int pixel = 0, since = 0, ink = -1; pixel <= PIXELS; pixel++) {
        int next = pixel < PIXELS ? commonest(canvas->cover[pixel], canvas->pixel_ns / 4) : -1;
        if (next != ink && ink >= 0)
            add_box(canvas, ink, since * canvas->pixel_ns, pixel * canvas->pixel_ns, height);
        since = next != ink ? pixel : since;
        ink = next;
    }
    memset(canvas->cover, 0, sizeof *canvas->cover * PIXELS);
    g_autofree char *clipped = g_utf8_substring(title, 0, MIN(g_utf8_strlen(title, -1), 18));
    add_label(canvas, clipped, 0, canvas->y + height / 2.0, "right offset -1,0 font ',12' tc rgb '" CS_INK "'");
    g_string_append_printf(canvas->script,
                           "set object rect from graph 0,first %d to graph 1,first %d behind "
                           "fc rgb '#F5F6F7' fs solid noborder\n",
                           canvas->y, canvas->y + height);
    canvas->y += height + GAP;
}

static void draw_exposed(Canvas *canvas, const CsTaskRow *tasks, guint count)
{
    g_autoptr(GArray) computing = cs_intervals_new();
    g_autoptr(GArray) talking = cs_intervals_new();
    g_autoptr(GArray) exposed = cs_intervals_new();
    for (guint i = 0; i < count; i++)
        if (g_strcmp0(tasks[i].kind, "wait") != 0)
            cs_intervals_add(ink_of(&tasks[i]) < FIRST_TRANSFER ? computing : talking, tasks[i].start_ns,
                             tasks[i].end_ns);
    cs_intervals_merge(computing);
    cs_intervals_merge(talking);
    for (guint i = 0; i < talking->len; i++)
        cs_intervals_uncovered(computing, g_array_index(talking, CsInterval, i).start,
                               g_array_index(talking, CsInterval, i).end, exposed);
    int height = canvas->lane_height / 2;
    for (guint i = 0; i < exposed->len; i++)
        paint(canvas, EXPOSED, g_array_index(exposed, CsInterval, i).start, g_array_index(exposed, CsInterval, i).end,
              height, NULL);
    finish_lane(canvas, "exposed", height);
}

static void draw_rank(Canvas *canvas, const CsTaskRow *tasks, guint count, gboolean named)
{
    for (gint64 lane = 0, next; lane != G_MAXINT64; lane = next) {
        const char *stream = lane ? NULL : "compute";
        next = G_MAXINT64;
        for (guint i = 0; i < count; i++) {
            const CsTaskRow *task = &tasks[i];
            next = task->lane > lane ? MIN(next, task->lane) : next;
            if (task->lane != lane || !g_strcmp0(task->kind, "wait"))
                continue;
            stream = task->stream;
            paint(canvas, PEER_WAIT, task->start_ns, task->start_ns + task->peer_wait_ns, canvas->lane_height, NULL);
            paint(canvas, ink_of(task), task->start_ns + task->peer_wait_ns, task->end_ns, canvas->lane_height,
                  task->name);
        }
        g_autofree char *title = !lane && named ? g_strdup_printf("rank %d compute", (int)tasks->rank)
                                 : stream && g_ascii_isdigit(*stream) ? g_strconcat("group ", stream, NULL)
                                                                      : g_utf8_make_valid(stream ? stream : "", -1);
        finish_lane(canvas, title, canvas->lane_height);
    }
    draw_exposed(canvas, tasks, count);
    canvas->y += 2 * GAP;
}

static void draw_heading(Canvas *canvas, const CsResult *result, const CsSummary *first)
{
    const CsSummary *summary = &result->summary;
    g_autoptr(GString) text = g_string_new(summary->schedule);
    if (g_strcmp0(summary->workload, first->workload) || g_strcmp0(summary->topology, first->topology) ||
        summary->gpus != first->gpus)
        g_string_append_printf(text, " (%s on %d GPUs of %s)", summary->workload, (int)summary->gpus,
                               summary->topology);
    g_string_append_printf(text, ": %s", cs_units_time(summary->step_ns).text);
    if (summary != first && first->step_ns)
        g_string_append_printf(text, " (%+.1f%%)", 100 * ((double)summary->step_ns / (double)first->step_ns - 1));
    add_label(canvas, text->str, 0, canvas->y + HEADING / 2.0 + 2, "left font 'sans Bold,14' tc rgb '" CS_INK "'");
    g_string_printf(text, "exposed communication %s     peak memory %s%s", cs_units_time(summary->exposed_ns).text,
                    cs_units_size(summary->peak_bytes).text, summary->fits ? "" : " (does not fit)");
    if (result->parts[CS_PART_RANKS]->len > SHOWN_RANKS)
        g_string_append_printf(text, "     %d of %u distinct ranks", SHOWN_RANKS, result->parts[CS_PART_RANKS]->len);
    add_label(canvas, text->str, PIXELS * canvas->pixel_ns, canvas->y + HEADING / 2.0 + 2,
              "right font ',12' tc rgb '#5F6368'");
    canvas->y += HEADING;
}

static void draw_result(Canvas *canvas, const CsResult *result, const CsSummary *first)
{
    const GArray *rows = result->parts[CS_PART_TASKS];
    const CsTaskRow *tasks = (const CsTaskRow *)(gconstpointer)rows->data;
    gboolean several = result->parts[CS_PART_RANKS]->len > 1;
    canvas->lane_height = several ? SHORT_LANE : TALL_LANE;
    draw_heading(canvas, result, first);
    int top = canvas->y;
    for (guint start = 0, end = 0, shown = 0; start < rows->len && shown < SHOWN_RANKS; start = end, shown++) {
        while (end < rows->len && tasks[end].rank == tasks[start].rank)
            end++;
        draw_rank(canvas, tasks + start, end - start, several);
    }
    double finish = (double)result->summary.makespan_ns / canvas->unit_ns;
    g_string_append_printf(canvas->script,
                           "set arrow from %.7g,%d to %.7g,%d nohead front lw 1.5 dt 2 lc rgb '" CS_INK "'\n", finish,
                           top - GAP, finish, canvas->y - 2 * GAP);
}

static void write_plot(Canvas *canvas, const CsSummary *first, const char *unit)
{
    GString *script = canvas->script;
    int height = canvas->y + TOP + BOTTOM;
    g_autofree char *title = g_strdup_printf("%s on %d GPUs of %s", first->workload, (int)first->gpus, first->topology);
    add_label(canvas, title, 0, -TOP / 2.0, "left font ',17' tc rgb '" CS_INK "'");
    g_string_append_printf(
        script,
        "set lmargin at screen %g\nset rmargin at screen %g\nset tmargin at screen %g\n"
        "set bmargin at screen %g\nset xrange [0:%.7g]\nset yrange [%d:0]\nunset ytics\n"
        "set xlabel 'time (%s)'\nset style fill solid noborder\n"
        "set key at screen %g,%g center horizontal Left reverse samplen 1.2 width -2 font ',12' maxrows 1\n",
        (double)LEFT / CS_PLOT_WIDTH, 1 - (double)RIGHT / CS_PLOT_WIDTH, 1 - (double)TOP / height,
        (double)BOTTOM / height, PIXELS * canvas->pixel_ns / canvas->unit_ns, canvas->y, unit, 0.52, 34.0 / height);
    g_autoptr(GString) plots = g_string_new("plot NaN notitle");
    for (int ink = 0; ink < INKS; ink++) {
        if (canvas->boxes[ink]->len) {
            g_string_append_printf(script, "$ink%d << END\n%sEND\n", ink, canvas->boxes[ink]->str);
            g_string_append_printf(plots, ", $ink%d using 1:3:1:2:3:4 with boxxyerror lc rgb '%s' title '%s'", ink,
                                   inks[ink].colour, inks[ink].title);
        }
        g_string_free(canvas->boxes[ink], TRUE);
    }
    g_string_append_printf(script, "%s\n", plots->str);
}

gboolean cs_plot_timeline(const GPtrArray *results, const char *path, GError **error)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    const CsSummary *first = &((const CsResult *)g_ptr_array_index(results, 0))->summary;
    double longest = 1;
    for (guint i = 0; i < results->len; i++)
        longest = MAX(longest, (double)((const CsResult *)g_ptr_array_index(results, i))->summary.makespan_ns);
    g_autoptr(GString) script = g_string_new(NULL);
    g_autofree gpointer cover = g_new0(double, (gsize)PIXELS *INKS);
    Canvas canvas = {script, .unit_ns = 1, .pixel_ns = 1.01 * longest / PIXELS, .cover = cover};
    guint unit = 0;
    for (; unit < G_N_ELEMENTS(units) - 1 && longest >= 2000 * canvas.unit_ns; unit++)
        canvas.unit_ns *= 1000;
    for (int ink = 0; ink < INKS; ink++)
        canvas.boxes[ink] = g_string_new(NULL);
    for (guint i = 0; i < results->len; i++)
        draw_result(&canvas, g_ptr_array_index(results, i), first);
    write_plot(&canvas, first, units[unit]);
    return cs_gnuplot_draw(script, canvas.y + TOP + BOTTOM, path, error);
}
