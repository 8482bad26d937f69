#include "workload/trace/kineto_event.h"

#include <string.h>

#include "cluster/topology.h"
#include "workload/trace/vocabulary.h"

#define KEY(text)                                                                                                      \
    {                                                                                                                  \
        text, sizeof(text) - 1                                                                                         \
    }

static const struct {
    const char *text;
    gsize length;
} keys[CS_KEY_COUNT] = {
    KEY("ph"),
    KEY("cat"),
    KEY("name"),
    KEY("pid"),
    KEY("tid"),
    KEY("ts"),
    KEY("dur"),
    KEY("args"),
    KEY("rank"),
    KEY("correlation"),
    KEY("device"),
    KEY("stream"),
    KEY("Input Dims"),
    KEY("Input dims"),
    KEY("Input type"),
    KEY("Collective name"),
    KEY("In msg nelems"),
    KEY("Out msg nelems"),
    KEY("dtype"),
    KEY("Process Group Name"),
    KEY("Process Group Description"),
    KEY("Process Group Ranks"),
    KEY("Group size"),
    KEY("Global rank start"),
    KEY("Global rank stride"),
    KEY("Src Rank"),
    KEY("Dst Rank"),
    KEY("wait_on_stream"),
    KEY("wait_on_cuda_event_record_corr_id"),
};

typedef enum { IGNORED, KERNEL, COPY, CALL, SYNC, RANGE } Category;

int cs_kineto_key(const char *text, gsize length, gboolean in_args)
{
    for (int key = in_args ? CS_KEY_RANK : 0; key < (in_args ? CS_KEY_COUNT : CS_KEY_RANK); key++)
        if (keys[key].length == length && !memcmp(keys[key].text, text, length))
            return key == CS_KEY_OLD_DIMS ? CS_KEY_DIMS : key;
    return CS_NONE;
}

gboolean cs_kineto_parse_decimal(const char *text, int places, gint64 *value)
{
    const char *digit = text + (*text == '-'), *end = digit + strspn(digit, "0123456789");
    gint64 whole = end - digit + places, total = 0;
    if (end == digit)
        return FALSE;
    if (*end == '.')
        end += 1 + strspn(end + 1, "0123456789");
    if (*end && g_ascii_tolower(*end) != 'e')
        return FALSE;
    gint64 exponent = *end ? g_ascii_strtoll(end + 1, NULL, 10) : 0;
    for (whole += CLAMP(exponent, -100, 100); whole >= 0; whole--) {
        digit += digit < end && *digit == '.';
        int next = digit < end ? *digit++ - '0' : 0;
        if (whole && total >= CS_LATEST_TIMESTAMP / 10)
            return FALSE;
        total = whole ? 10 * total + next : total + (next >= 5);
    }
    *value = *text == '-' ? -total : total;
    return TRUE;
}

static const char *text_of(const CsKinetoEvent *event, CsKinetoKey key)
{
    return event->present >> key & 1U ? event->values[key]->str : NULL;
}

/* A number that is not negative, or CS_NONE. */
static gint64 number_of(const CsKinetoEvent *event, CsKinetoKey key)
{
    gint64 value;
    return text_of(event, key) && cs_kineto_parse_decimal(text_of(event, key), 0, &value) ? MAX(value, CS_NONE)
                                                                                          : CS_NONE;
}

/* A pid or a tid, which may be written as 7, "stream 7" or any other text. */
static gint64 id_of(const CsKinetoEvent *event, CsKinetoKey key)
{
    const char *text = text_of(event, key) ? text_of(event, key) : "0";
    gint64 value;
    return cs_kineto_parse_decimal(text + strcspn(text, "0123456789"), 0, &value) ? value : g_str_hash(text);
}

static const char *interned(const CsKinetoEvent *event, CsKinetoKey key, CsProfile *profile)
{
    return text_of(event, key) && *text_of(event, key) ? cs_profile_intern(profile, text_of(event, key)) : NULL;
}

static Category category_of(const char *text)
{
    static const struct {
        const char *text;
        Category category;
    } categories[] = {
        {"cpu_op", RANGE}, {"cuda_runtime", CALL}, {"kernel", KERNEL},   {"user_annotation", RANGE},
        {"runtime", CALL}, {"cuda_driver", CALL},  {"gpu_memcpy", COPY}, {"gpu_memset", COPY},
        {"memcpy", COPY},  {"memset", COPY},       {"cuda_sync", SYNC},  {"operator", RANGE},
    };
    for (gsize i = 0; text && i < G_N_ELEMENTS(categories); i++)
        if (!g_ascii_strcasecmp(text, categories[i].text))
            return categories[i].category;
    return IGNORED;
}

static gboolean is_comm_range(const char *name)
{
    return g_str_has_prefix(name, "nccl:") || !strcmp(name, "record_param_comms");
}

gboolean cs_kineto_event_matters(const CsKinetoEvent *event)
{
    const char *phase = text_of(event, CS_KEY_PHASE), *name = text_of(event, CS_KEY_NAME);
    if (phase && strcmp(phase, "X") != 0)
        return FALSE;
    if (!text_of(event, CS_KEY_CATEGORY))
        return TRUE;
    Category category = category_of(text_of(event, CS_KEY_CATEGORY));
    return category == RANGE ? !name || is_comm_range(name) || cs_vocabulary_step(name) != CS_NONE
                             : category != IGNORED;
}

static CsCommFacts *facts_of(const CsKinetoEvent *event, CsProfile *profile)
{
    CsCommFacts facts = {interned(event, CS_KEY_COLLECTIVE, profile),
                         number_of(event, CS_KEY_INPUTS),
                         number_of(event, CS_KEY_OUTPUTS),
                         interned(event, CS_KEY_DTYPE, profile),
                         interned(event, CS_KEY_GROUP, profile),
                         interned(event, CS_KEY_GROUP_DESCRIPTION, profile),
                         interned(event, CS_KEY_GROUP_RANKS, profile),
                         number_of(event, CS_KEY_GROUP_SIZE),
                         number_of(event, CS_KEY_FIRST_RANK),
                         number_of(event, CS_KEY_STRIDE),
                         number_of(event, CS_KEY_SOURCE),
                         number_of(event, CS_KEY_DESTINATION)};
    return cs_arena_copy(profile->arena, &facts, sizeof facts);
}

/* Ranges such as "nccl:send 0->1" and "nccl:recv 1<-0" give places in the group. */
static void read_peer(const char *name, CsCommFacts *facts)
{
    const char *to = strstr(name, "->"), *arrow = to ? to : strstr(name, "<-");
    gint64 peer;
    if (!arrow || !cs_kineto_parse_decimal(arrow + 2, 0, &peer) || peer < 0)
        return;
    *(to ? &facts->destination : &facts->source) = peer;
    facts->local_peer = TRUE;
}

static void add_range(const CsKinetoEvent *event, CsProfile *profile, CsProcess *process, const char *name,
                      const gint64 *times)
{
    CsProfileStep step = {times[0], times[1], cs_vocabulary_step(name)};
    if (step.number != CS_NONE) {
        g_array_append_val(process->steps, step);
        return;
    }
    CsCommFacts *facts = facts_of(event, profile);
    if (!g_strcmp0(facts->name, "wait"))
        return;
    if (g_str_has_prefix(name, "nccl:")) {
        facts->name = name;
        facts->inputs = event->elements;
        facts->dtype = interned(event, CS_KEY_TYPES, profile);
        read_peer(name, facts);
    }
    CsCommRange range = {times[0], times[1], id_of(event, CS_KEY_TID), facts};
    g_array_append_val(process->ranges, range);
}

static void add_op(const CsKinetoEvent *event, CsProfile *profile, CsProcess *process, const char *name,
                   const gint64 *times)
{
    gint64 device = number_of(event, CS_KEY_DEVICE), stream = number_of(event, CS_KEY_STREAM);
    CsGpuOp op = {times[0],
                  times[1],
                  name,
                  CS_GPU_COPY,
                  device != CS_NONE ? device : id_of(event, CS_KEY_PID),
                  stream != CS_NONE ? stream : id_of(event, CS_KEY_TID),
                  number_of(event, CS_KEY_CORRELATION)};
    if (category_of(text_of(event, CS_KEY_CATEGORY)) == KERNEL)
        op.kind = cs_vocabulary_communicates(name) ? CS_GPU_COMM : CS_GPU_KERNEL;
    if (op.kind == CS_GPU_COMM)
        op.facts = facts_of(event, profile);
    g_array_append_val(process->ops, op);
}

static gboolean read_times(const CsKinetoEvent *event, gint64 *times)
{
    const char *start = text_of(event, CS_KEY_START), *duration = text_of(event, CS_KEY_DURATION);
    gint64 length = 0;
    if (!start || !cs_kineto_parse_decimal(start, 3, &times[0]) || times[0] < 0 ||
        (duration && !cs_kineto_parse_decimal(duration, 3, &length)) || length < 0 || length > CS_LONGEST_RECORDING)
        return FALSE;
    times[1] = times[0] + length;
    return TRUE;
}

static CsProcess *process_of(CsKinetoSink *sink, int rank)
{
    CsProcess *process = g_tree_lookup(sink->processes, &rank);
    if (!process) {
        process = cs_process_new(rank);
        g_tree_insert(sink->processes, &process->rank, process);
    }
    return process;
}

gboolean cs_kineto_event_keep(const CsKinetoEvent *event, CsKinetoSink *sink, GError **error)
{
    if (!text_of(event, CS_KEY_PHASE) || !text_of(event, CS_KEY_CATEGORY) || !cs_kineto_event_matters(event))
        return TRUE;
    Category category = category_of(text_of(event, CS_KEY_CATEGORY));
    gint64 times[2], rank = number_of(event, CS_KEY_RANK);
    gboolean on_gpu = category == KERNEL || category == COPY;
    if (!read_times(event, times) || (!times[0] && (on_gpu || !times[1]))) {
        sink->untimed += on_gpu;
        return TRUE;
    }
    if (rank >= CS_MOST_RANKS)
        return cs_fail(error, "rank %" G_GINT64_FORMAT " is past the limit of %d ranks", rank, CS_MOST_RANKS);
    if (!cs_profile_count(sink->profile, error))
        return FALSE;
    CsProcess *process = process_of(sink, (int)rank);
    const char *name = cs_profile_intern(sink->profile, text_of(event, CS_KEY_NAME) ? text_of(event, CS_KEY_NAME) : "");
    if (on_gpu) {
        add_op(event, sink->profile, process, name, times);
    } else if (category == RANGE) {
        add_range(event, sink->profile, process, name, times);
    } else if (category == CALL) {
        CsHostCall call = {times[0], times[1], name, id_of(event, CS_KEY_TID), number_of(event, CS_KEY_CORRELATION)};
        g_array_append_val(process->calls, call);
    } else {
        CsSync sync = {number_of(event, CS_KEY_CORRELATION), number_of(event, CS_KEY_STREAM),
                       number_of(event, CS_KEY_PRODUCER), number_of(event, CS_KEY_RECORD)};
        g_array_append_val(process->syncs, sync);
    }
    return TRUE;
}
