#include "study/runner.h"

#include <pthread.h>
#include <string.h>
#include <time.h>

#include "base/names.h"

enum { TICK_NS = 100000000, MOST_WARNINGS = 20, STACK_BYTES = 8 << 20 };
enum { WORKLOAD, TOPOLOGY, SCHEDULE, ESTIMATOR, MEMORY_LIMIT, KEYS };

const char *const cs_runner_keys[] = {"workload", "topology", "schedule", "estimator", "memory_limit", NULL};

/* A database in which runs are looked up. */
typedef struct {
    CsStore *store;
    GHashTable *ids; /* by fingerprint */
} Source;

/* A point on its way. A worker owns it from taking it to handing it in. */
typedef struct {
    CsFinishedPoint finished;
    CsArena *arena;
    GPtrArray *warnings;
    const Source *source; /* where its run is stored, if it is */
} Errand;

struct CsRunner {
    CsRunnerSpec spec;
    char *tables, *path;
    Source sources[2];
    CsStore *writer;
    CsIdBlock ids;
    CsProgress progress;
    gboolean stopped;
};

typedef struct {
    const CsRunner *runner;
    const char *name;
    Errand *errands;
    guint count;
    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t idle;
    guint next, workers;
    GPtrArray *handed_in; /* Errand */
} Queue;

/* A point's inputs, loaded. */
typedef struct {
    const char *workload[2];
    GPtrArray *settings;
    CsScenario *scenario;
    int schedule;
} Loaded;

static void loaded_clear(Loaded *loaded)
{
    g_clear_pointer(&loaded->scenario, cs_scenario_free);
    g_clear_pointer(&loaded->settings, g_ptr_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Loaded, loaded_clear)

static gboolean load(const CsRunner *runner, const char *const *assignments, GPtrArray *warnings, Loaded *loaded,
                     GError **error)
{
    const CsScenarioSpec *base = &runner->spec.base;
    const char *values[KEYS] = {NULL, base->topology, runner->spec.schedule, base->estimator, base->memory_limit};
    g_autoptr(GPtrArray) texts = g_ptr_array_new();
    for (guint i = 0; base->settings && i < base->settings->len; i++)
        g_ptr_array_add(texts, ((const CsSetting *)g_ptr_array_index(base->settings, i))->text);
    for (; assignments && *assignments; assignments++) {
        const char *equals = strchr(*assignments, '=');
        g_autofree char *key = g_strndup(*assignments, equals ? equals - *assignments : 0);
        int index = cs_names_find(cs_runner_keys, key);
        if (index >= 0)
            values[index] = equals + 1;
        else
            g_ptr_array_add(texts, (gpointer)*assignments);
    }
    g_ptr_array_add(texts, NULL);
    loaded->workload[0] = values[WORKLOAD];
    loaded->settings = cs_settings_parse((const char *const *)texts->pdata, error);
    if (!loaded->settings ||
        !cs_schedule_parse(values[SCHEDULE] ? values[SCHEDULE] : "program", &loaded->schedule, error))
        return FALSE;
    CsScenarioSpec spec = *base;
    spec.workloads = values[WORKLOAD] ? loaded->workload : base->workloads;
    spec.topology = values[TOPOLOGY];
    spec.estimator = values[ESTIMATOR];
    spec.memory_limit = values[MEMORY_LIMIT];
    spec.settings = loaded->settings;
    spec.warnings = warnings;
    loaded->scenario = cs_scenario_load(&spec, error);
    /* A graph without a topology is refused here, before it can pass for a stored run on the one that was assumed. */
    return loaded->scenario && (!loaded->scenario->assumed || loaded->scenario->workload->trace ||
                                cs_scenario_compile(loaded->scenario, error));
}

static char *fingerprint(const CsRunner *runner, const Loaded *loaded)
{
    CsSummary run = {.schedule = cs_schedule_names[loaded->schedule],
                     .estimator = loaded->scenario->model->estimator->name,
                     .limit_bytes = loaded->scenario->request.memory_limit};
    return cs_inputs_fingerprint(loaded->scenario->inputs, &run, runner->tables);
}

char *cs_runner_fingerprint(const CsRunner *runner, const char *const *assignments, GError **error)
{
    g_auto(Loaded) loaded = {0};
    return load(runner, assignments, NULL, &loaded, error) ? fingerprint(runner, &loaded) : NULL;
}

static void run_errand(const Queue *queue, Errand *errand)
{
    const CsRunner *runner = queue->runner;
    CsFinishedPoint *finished = &errand->finished;
    CsPoint *point = finished->point;
    g_auto(Loaded) loaded = {0};
    errand->warnings = g_ptr_array_new_with_free_func(g_free);
    if (!load(runner, (const char *const *)point->assignments, errand->warnings, &loaded, &point->problem))
        return;
    if (runner->path) {
        errand->arena = cs_arena_new();
        finished->fingerprint = fingerprint(runner, &loaded);
        finished->inputs = cs_inputs_copy(loaded.scenario->inputs, errand->arena);
    }
    for (gsize i = 0; i < G_N_ELEMENTS(runner->sources); i++) {
        if (runner->sources[i].ids && g_hash_table_contains(runner->sources[i].ids, finished->fingerprint)) {
            errand->source = &runner->sources[i];
            return;
        }
    }
    loaded.scenario->timelines = FALSE;
    if (!cs_scenario_compile(loaded.scenario, &point->problem))
        return;
    g_autoptr(GPtrArray) results =
        cs_scenario_simulate(loaded.scenario, (CsSpan){&loaded.schedule, 1}, &point->problem);
    if (!results)
        return;
    point->result = g_ptr_array_steal_index(results, 0);
    point->result->summary.name = cs_arena_strdup(point->result->arena, queue->name);
}

static void *work(void *data)
{
    Queue *queue = data;
    pthread_mutex_lock(&queue->lock);
    while (queue->next < queue->count) {
        Errand *errand = &queue->errands[queue->next++];
        pthread_mutex_unlock(&queue->lock);
        run_errand(queue, errand);
        pthread_mutex_lock(&queue->lock);
        g_ptr_array_add(queue->handed_in, errand);
    }
    if (!--queue->workers)
        pthread_cond_signal(&queue->idle);
    pthread_mutex_unlock(&queue->lock);
    return NULL;
}

/* Waits a tick, or less if the work is over, and takes what has been handed in. */
static GPtrArray *collect(Queue *queue, gboolean stop, gboolean *over)
{
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    until.tv_sec += (until.tv_nsec + TICK_NS) / 1000000000;
    until.tv_nsec = (until.tv_nsec + TICK_NS) % 1000000000;
    pthread_mutex_lock(&queue->lock);
    queue->next = stop ? queue->count : queue->next;
    while (queue->workers && !pthread_cond_timedwait(&queue->idle, &queue->lock, &until))
        continue;
    GPtrArray *errands = queue->handed_in;
    queue->handed_in = g_ptr_array_new();
    *over = !queue->workers;
    pthread_mutex_unlock(&queue->lock);
    return errands;
}

static int compare_addresses(gconstpointer a, gconstpointer b)
{
    return CS_COMPARE(*(Errand *const *)a, *(Errand *const *)b);
}

static gboolean store(CsRunner *runner, const CsStudy *study, const GPtrArray *errands, GError **error)
{
    g_autoptr(GArray) finished = g_array_new(FALSE, FALSE, sizeof(CsFinishedPoint));
    for (guint i = 0; i < errands->len; i++) {
        Errand *errand = g_ptr_array_index(errands, i);
        CsPoint *point = errand->finished.point;
        if (errand->source) {
            const gint64 *id = g_hash_table_lookup(errand->source->ids, errand->finished.fingerprint);
            point->result = cs_store_load_run(errand->source->store, *id, error);
            point->reused = TRUE;
            if (!point->result)
                return FALSE;
        }
        g_array_append_val(finished, errand->finished);
    }
    if (!runner->path || !finished->len)
        return TRUE;
    runner->writer = runner->writer ? runner->writer : cs_store_open_for_writing(runner->path, error);
    return runner->writer && cs_store_save_points(runner->writer, study, &g_array_index(finished, CsFinishedPoint, 0),
                                                  finished->len, &runner->ids, error);
}

static void close_errand(CsRunner *runner, Errand *errand)
{
    const CsPoint *point = errand->finished.point;
    runner->progress.done += cs_point_is_done(point);
    runner->progress.reused += point->result && point->reused;
    runner->progress.invalid += point->problem != NULL;
    g_clear_pointer(&errand->finished.fingerprint, g_free);
    g_clear_pointer(&errand->finished.inputs, g_array_unref);
    g_clear_pointer(&errand->arena, cs_arena_unref);
}

/* In the order of the points, whichever finished first. */
static void pass_warnings_on(const Queue *queue, GPtrArray *warnings)
{
    for (guint i = 0; i < queue->count; i++) {
        g_autoptr(GPtrArray) own = queue->errands[i].warnings;
        for (guint j = 0; own && warnings && j < own->len; j++) {
            const char *warning = g_ptr_array_index(own, j);
            gboolean room =
                warnings->len < MOST_WARNINGS || g_ptr_array_find_with_equal_func(warnings, warning, g_str_equal, NULL);
            cs_warn(warnings, "%s", room ? warning : "further warnings about single points are left out");
        }
    }
}

static gboolean report(CsRunner *runner)
{
    if (runner->spec.report && !runner->spec.report(&runner->progress, runner->spec.data))
        runner->stopped = TRUE;
    return !runner->stopped;
}

static gboolean supervise(CsRunner *runner, const CsStudy *study, Queue *queue, GError **error)
{
    gboolean ok = TRUE;
    for (gboolean over = FALSE; !over;) {
        g_autoptr(GPtrArray) errands = collect(queue, !ok || runner->stopped, &over);
        g_ptr_array_sort(errands, compare_addresses);
        ok = ok && store(runner, study, errands, error);
        for (guint i = 0; i < errands->len; i++)
            close_errand(runner, g_ptr_array_index(errands, i));
        report(runner);
    }
    return ok;
}

/* Returns how many threads the system gave. */
static guint start_workers(Queue *queue, pthread_t *threads, guint wanted)
{
    /* GLib makes a lock for its first error. ThreadSanitizer cannot see that a worker does so safely, so do it here. */
    g_error_free(g_error_new_literal(CS_ERROR, CS_ERROR_SYSTEM, ""));
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_mutex_lock(&queue->lock);
    while (queue->workers < wanted && !pthread_create(&threads[queue->workers], &attributes, work, queue))
        queue->workers++;
    guint started = queue->workers;
    pthread_mutex_unlock(&queue->lock);
    pthread_attr_destroy(&attributes);
    return started;
}

gboolean cs_runner_evaluate(CsRunner *runner, CsStudy *study, GError **error)
{
    g_autofree Errand *errands = g_new0(Errand, study->points->len + 1);
    Queue queue = {runner, study->name, errands, .lock = PTHREAD_MUTEX_INITIALIZER};
    for (guint i = 0; i < study->points->len; i++) {
        errands[queue.count].finished = (CsFinishedPoint){cs_study_point(study, i), .index = queue.count};
        queue.count += !cs_point_is_done(cs_study_point(study, i));
    }
    runner->ids = (CsIdBlock){queue.count};
    if (!queue.count || runner->stopped)
        return TRUE;
    runner->progress.total += (int)queue.count;
    if (!report(runner))
        return TRUE;
    queue.handed_in = g_ptr_array_new();
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&queue.idle, &attributes);
    guint wanted = CLAMP((guint)runner->spec.jobs, 1, queue.count);
    g_autofree pthread_t *threads = g_new0(pthread_t, wanted);
    guint started = start_workers(&queue, threads, wanted);
    gboolean ok = started ? supervise(runner, study, &queue, error)
                          : cs_fail_as(error, CS_ERROR_SYSTEM, "the system would not start a thread");
    for (guint i = 0; i < started; i++)
        pthread_join(threads[i], NULL);
    pass_warnings_on(&queue, runner->spec.base.warnings);
    g_ptr_array_unref(queue.handed_in);
    pthread_cond_destroy(&queue.idle);
    pthread_condattr_destroy(&attributes);
    pthread_mutex_destroy(&queue.lock);
    return ok;
}

static gboolean open_source(Source *source, const char *path, GError **error)
{
    source->store = cs_store_open(path, error);
    source->ids = source->store ? cs_store_list_fingerprints(source->store, error) : NULL;
    return source->ids != NULL;
}

CsRunner *cs_runner_new(const CsRunnerSpec *spec, GError **error)
{
    g_autoptr(CsRunner) runner = g_new0(CsRunner, 1);
    runner->spec = *spec;
    runner->tables = cs_inputs_digest_tables(error);
    if (!runner->tables)
        return NULL;
    if (spec->database) {
        runner->path = cs_share_database(spec->share, spec->database);
        if (!cs_store_check(runner->path, error) || !open_source(&runner->sources[0], runner->path, error) ||
            (spec->share.count > 1 && !open_source(&runner->sources[1], spec->database, error)))
            return NULL;
    }
    return g_steal_pointer(&runner);
}

void cs_runner_free(CsRunner *runner)
{
    for (gsize i = 0; i < G_N_ELEMENTS(runner->sources); i++) {
        g_clear_pointer(&runner->sources[i].store, cs_store_close);
        g_clear_pointer(&runner->sources[i].ids, g_hash_table_unref);
    }
    g_clear_pointer(&runner->writer, cs_store_close);
    g_free(runner->tables);
    g_free(runner->path);
    g_free(runner);
}
