#include "workload/trace/kineto.h"

#include <string.h>
#include <yajl/yajl_parse.h>

#include "base/arith.h"
#include "base/units.h"
#include "cluster/topology.h"
#include "workload/trace/kineto_event.h"
#include "workload/trace/repair.h"

enum { CHUNK = 1 << 16, HEADER_DEPTH = 4, HEADER_KEY_BYTES = 32 };

typedef enum { WHOLE, CUT, INVALID, FAILED } Outcome;

/* One pass over a file. */
typedef struct {
    CsKinetoSink sink;
    GError **error;
    int depth;
    int list_depth; /* inside the list of events, the depth of that list; 0 elsewhere */
    gboolean has_events, in_args;
    gint64 events, quiet_bytes;
    CsKinetoEvent event;
    int key;
    gint64 product; /* of the dimensions being read, or CS_NONE */
    /* The header. */
    char path[HEADER_DEPTH + 1][HEADER_KEY_BYTES];
    GString *scalar;
    gint64 base_ns, rank, world;
    const char *group;
    GArray *members;
    CsRecordedGpu gpu;
    int devices;
} Parser;

static int compare_ranks(gconstpointer a, gconstpointer b, gpointer unused G_GNUC_UNUSED)
{
    return cs_ints_compare(a, b);
}

static Parser parser_new(CsProfile *profile, GError **error)
{
    Parser parser = {{profile, g_tree_new_full(compare_ranks, NULL, NULL, (GDestroyNotify)cs_process_free)},
                     error,
                     .scalar = g_string_new(NULL),
                     .rank = CS_NONE,
                     .members = cs_ints_new()};
    for (int key = 0; key < CS_KEY_COUNT; key++)
        parser.event.values[key] = g_string_new(NULL);
    return parser;
}

static void parser_clear(Parser *parser)
{
    for (int key = 0; key < CS_KEY_COUNT; key++)
        g_string_free(parser->event.values[key], TRUE);
    g_tree_unref(parser->sink.processes);
    g_string_free(parser->scalar, TRUE);
    g_array_unref(parser->members);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Parser, parser_clear)

static gboolean under(const Parser *parser, int depth, const char *key)
{
    return parser->depth >= depth && !strcmp(parser->path[depth], key);
}

static void read_device_value(Parser *parser, const char *text, gint64 number)
{
    CsRecordedGpu *gpu = &parser->gpu;
    if (under(parser, 3, "name"))
        gpu->name = cs_profile_intern(parser->sink.profile, text);
    else if (under(parser, 3, "totalGlobalMem"))
        gpu->memory_bytes = number;
    else if (under(parser, 3, "numSms"))
        gpu->sms = (int)MIN(number, G_MAXINT);
    else if (under(parser, 3, "computeMajor"))
        gpu->compute_capability = gpu->compute_capability % 10 + 10 * (int)CLAMP(number, 0, 99);
    else if (under(parser, 3, "computeMinor"))
        gpu->compute_capability = gpu->compute_capability / 10 * 10 + (int)CLAMP(number, 0, 9);
}

static int read_header_value(Parser *parser, const char *text)
{
    gint64 number;
    if (!cs_kineto_parse_decimal(text, 0, &number) || number < 0)
        number = CS_NONE;
    if (parser->depth == 1 && under(parser, 1, "baseTimeNanoseconds"))
        parser->base_ns = CLAMP(number, 0, CS_LATEST_TIMESTAMP - 4 * CS_LONGEST_RECORDING);
    if (parser->depth == 3 && parser->devices == 1 && under(parser, 1, "deviceProperties"))
        read_device_value(parser, text, number);
    if (!under(parser, 1, "distributedInfo"))
        return TRUE;
    gboolean is_world = under(parser, 2, "world_size");
    if (is_world || under(parser, 2, "rank"))
        *(is_world ? &parser->world : &parser->rank) = number;
    else if (under(parser, 4, "pg_name"))
        parser->group = cs_profile_intern(parser->sink.profile, text);
    else if (under(parser, 4, "ranks") && number != CS_NONE && parser->members->len < CS_MOST_RANKS)
        cs_ints_add(parser->members, (int)MIN(number, CS_MOST_RANKS));
    return (parser->world <= CS_MOST_RANKS && parser->rank < CS_MOST_RANKS) ||
           cs_fail(parser->error, "distributedInfo is past the limit of %d ranks", CS_MOST_RANKS);
}

static const char *set_text(GString *string, const char *text, gsize length)
{
    return g_string_append_len(g_string_truncate(string, 0), text, (gssize)length)->str;
}

static int on_number(void *context, const char *text, size_t length)
{
    Parser *parser = context;
    parser->quiet_bytes = 0;
    if (!parser->list_depth)
        return read_header_value(parser, set_text(parser->scalar, text, length));
    if (parser->key == CS_KEY_DIMS) {
        gint64 size = 0;
        cs_kineto_parse_decimal(set_text(parser->scalar, text, length), 0, &size);
        parser->product = cs_mul(parser->product == CS_NONE ? 1 : parser->product, MAX(0, size));
    } else if (parser->key != CS_NONE) {
        /* Of a list, only the first item is taken. */
        set_text(parser->event.values[parser->key], text, length);
        parser->event.present |= 1U << (guint)parser->key;
        parser->key = CS_NONE;
    }
    return TRUE;
}

static int on_string(void *context, const unsigned char *text, size_t length)
{
    return on_number(context, (const char *)text, length);
}

static int on_key(void *context, const unsigned char *text, size_t length)
{
    Parser *parser = context;
    int level = parser->depth - parser->list_depth;
    parser->quiet_bytes = 0;
    if (!parser->list_depth) {
        if (parser->depth <= HEADER_DEPTH)
            g_strlcpy(parser->path[parser->depth], set_text(parser->scalar, (const char *)text, length),
                      HEADER_KEY_BYTES);
    } else if (level == 1) {
        parser->key = cs_kineto_key((const char *)text, length, FALSE);
        parser->in_args = parser->key == CS_KEY_ARGS && cs_kineto_event_matters(&parser->event);
    } else {
        parser->key = level == 2 && parser->in_args ? cs_kineto_key((const char *)text, length, TRUE) : CS_NONE;
    }
    return TRUE;
}

static int descend(Parser *parser)
{
    parser->quiet_bytes = 0;
    if (++parser->depth <= HEADER_DEPTH && !parser->list_depth)
        parser->path[parser->depth][0] = '\0';
    return parser->depth <= CS_MOST_JSON_DEPTH ||
           cs_fail(parser->error, "the JSON is nested more than %d deep", CS_MOST_JSON_DEPTH);
}

static int on_map_start(void *context)
{
    Parser *parser = context;
    if (parser->list_depth && parser->depth == parser->list_depth) {
        parser->event.present = 0;
        parser->event.elements = parser->product = CS_NONE;
    }
    parser->key = CS_NONE;
    parser->devices += parser->depth == 2 && under(parser, 1, "deviceProperties");
    return descend(parser);
}

static int on_map_end(void *context)
{
    Parser *parser = context;
    parser->key = CS_NONE;
    if (--parser->depth == parser->list_depth && parser->list_depth) {
        parser->events++;
        return cs_kineto_event_keep(&parser->event, &parser->sink, parser->error);
    }
    if (parser->depth == 3 && parser->group) {
        if (parser->members->len)
            g_hash_table_insert(parser->sink.profile->pg_config, (gpointer)parser->group,
                                g_array_copy(parser->members));
        g_array_set_size(parser->members, 0);
        parser->group = NULL;
    }
    return TRUE;
}

static int on_list_start(void *context)
{
    Parser *parser = context;
    if (!parser->depth || (!parser->list_depth && parser->depth == 1 && under(parser, 1, "traceEvents"))) {
        parser->list_depth = parser->depth + 1;
        parser->has_events = TRUE;
        parser->key = CS_NONE;
    }
    /* A tensor with no dimensions has one element. */
    if (parser->key == CS_KEY_DIMS)
        parser->product = parser->depth - parser->list_depth > 2 ? 1 : CS_NONE;
    return descend(parser);
}

static int on_list_end(void *context)
{
    Parser *parser = context;
    if (parser->depth-- == parser->list_depth)
        parser->list_depth = 0;
    if (parser->key == CS_KEY_DIMS && parser->product != CS_NONE)
        parser->event.elements = cs_add(MAX(0, parser->event.elements), parser->product);
    parser->product = CS_NONE;
    return TRUE;
}

static const yajl_callbacks callbacks = {.yajl_number = on_number,
                                         .yajl_string = on_string,
                                         .yajl_start_map = on_map_start,
                                         .yajl_map_key = on_key,
                                         .yajl_end_map = on_map_end,
                                         .yajl_start_array = on_list_start,
                                         .yajl_end_array = on_list_end};

typedef struct yajl_handle_t Yajl;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Yajl, yajl_free)

/* `fault` receives what was wrong with invalid JSON, and near which byte. */
static Outcome feed(Parser *parser, Yajl *yajl, const char *text, gsize length, gint64 offset, GString *fault)
{
    parser->quiet_bytes += (gint64)length;
    yajl_status status = yajl_parse(yajl, (const unsigned char *)text, length);
    if (status == yajl_status_error) {
        unsigned char *message = yajl_get_error(yajl, FALSE, NULL, 0);
        g_string_printf(fault, "byte %" G_GINT64_FORMAT ": %s", offset + (gint64)yajl_get_bytes_consumed(yajl),
                        g_strdelimit(g_strchomp((char *)message), "\n", ' '));
        yajl_free_error(yajl, message);
        return INVALID;
    }
    if (status == yajl_status_ok && parser->quiet_bytes > CS_MOST_JSON_TOKEN_BYTES) {
        cs_fail(parser->error, "a value is longer than %s", cs_units_size(CS_MOST_JSON_TOKEN_BYTES).text);
        return FAILED;
    }
    return status == yajl_status_ok ? WHOLE : FAILED;
}

static Outcome parse(Parser *parser, CsInput *input, CsRepair *repair, GString *fault)
{
    g_autoptr(Yajl) yajl = yajl_alloc(&callbacks, NULL, parser);
    g_autofree char *buffer = g_malloc(CHUNK);
    g_autoptr(GString) mended = g_string_new(NULL);
    yajl_config(yajl, yajl_dont_validate_strings, 1);
    gint64 offset = 0;
    for (gsize held = 0, length = CHUNK; length == CHUNK;) {
        gssize count = cs_input_read(input, buffer + held, CHUNK - held, parser->error);
        if (count < 0)
            return FAILED;
        length = held + (gsize)count;
        gsize mark = !offset && length >= 3 && !memcmp(buffer, "\xef\xbb\xbf", 3) ? 3 : 0, used = length;
        if (repair)
            used = mark +
                   cs_repair_run(repair, buffer + mark, length - mark, length < CHUNK, g_string_truncate(mended, 0));
        Outcome outcome = repair ? feed(parser, yajl, mended->str, mended->len, offset, fault)
                                 : feed(parser, yajl, buffer + mark, length - mark, offset, fault);
        if (outcome == FAILED)
            g_prefix_error(parser->error, "%s: ", cs_input_name(input));
        if (outcome != WHOLE)
            return outcome;
        held = length - used;
        memmove(buffer, buffer + used, held);
        offset += (gint64)used;
    }
    return parser->depth || cs_input_is_cut(input) ? CUT : WHOLE;
}

static gboolean hand_over(Parser *parser, const char *file, int rank, GError **error)
{
    CsProfile *profile = parser->sink.profile;
    if (!parser->has_events)
        return cs_fail(error, "%s has no traceEvents, so it is no PyTorch profiler trace", file);
    profile->world = MAX(profile->world, (int)parser->world);
    if (!profile->gpu.name)
        profile->gpu = parser->gpu;
    int count = g_tree_nnodes(parser->sink.processes);
    if (!count)
        return cs_fail(error, "%s has no GPU op, runtime call or step", file);
    for (GTreeNode *node = g_tree_node_first(parser->sink.processes); node; node = g_tree_node_next(node)) {
        CsProcess *process = g_tree_node_value(node);
        if (count == 1 && process->rank == CS_NONE)
            process->rank = parser->rank != CS_NONE ? (int)parser->rank : rank;
        if ((count == 1 || process->ops->len) && !cs_profile_add(profile, process, parser->base_ns, file, error))
            return FALSE;
    }
    return TRUE;
}

static void warn_of_losses(const Parser *parser, Outcome outcome, const char *file, GPtrArray *warnings)
{
    if (outcome == CUT && parser->list_depth)
        cs_warn(warnings,
                "%s is cut short after %" G_GINT64_FORMAT " whole events; all later ones are lost, and the profiler "
                "writes the GPU's last",
                file, parser->events);
    else if (outcome == CUT && parser->has_events)
        cs_warn(warnings, "%s is cut short after its events, which are whole; the keys that followed them are lost",
                file);
    if (parser->sink.untimed)
        cs_warn(warnings, "%s: %" G_GINT64_FORMAT " GPU ops have a timestamp of 0 or none, and are left out", file,
                parser->sink.untimed);
}

gboolean cs_kineto_read(CsProfile *profile, CsInput *input, int rank, GPtrArray *warnings, GError **error)
{
    const char *file = cs_input_name(input);
    g_autoptr(GString) fault = g_string_new(NULL);
    g_auto(Parser) parser = parser_new(profile, error);
    gint64 events = profile->events;
    Outcome outcome = parse(&parser, input, NULL, fault);
    if (outcome == INVALID) {
        g_autoptr(GString) left = g_string_new(NULL);
        CsRepair repair = {0};
        parser_clear(&parser);
        parser = parser_new(profile, error);
        profile->events = events;
        cs_input_rewind(input);
        outcome = parse(&parser, input, &repair, left);
        if (outcome == INVALID)
            return cs_fail(error,
                           "%s: the JSON is not valid (%s), and is past mending after %" G_GINT64_FORMAT " events",
                           file, fault->str, parser.events);
        if (outcome != FAILED)
            cs_warn(warnings,
                    "%s: the JSON is not valid (%s); mended %" G_GINT64_FORMAT " faults, and lost only the values "
                    "that were unreadable",
                    file, fault->str, repair.repairs);
    }
    if (outcome == FAILED)
        return FALSE;
    if (outcome == CUT && !parser.has_events)
        return cs_fail(error, "%s is cut short before its first event", file);
    warn_of_losses(&parser, outcome, file, warnings);
    return hand_over(&parser, file, rank, error);
}
