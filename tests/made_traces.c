#include "made_traces.h"

#include <zlib.h>

/* Keeps every timestamp above 0. */
enum { EPOCH = 1000000 };

MadeProfile made_profile(void)
{
    return (MadeProfile){g_string_new(NULL), .thread = 1, .clock = EPOCH};
}

void made_event(MadeProfile *profile, const char *category, const char *name, int tid, gint64 start, gint64 duration,
                const char *args)
{
    g_string_append_printf(profile->events,
                           "%s{\"ph\": \"X\", \"cat\": \"%s\", \"name\": \"%s\", \"pid\": 0, \"tid\": %d, \"ts\": "
                           "%" G_GINT64_FORMAT ", \"dur\": %" G_GINT64_FORMAT ", \"args\": {%s \"x\": 0}}",
                           profile->events->len ? ",\n" : "", category, name, tid, profile->clock + start, duration,
                           args);
}

int made_call(MadeProfile *profile, const char *name, gint64 start, gint64 duration)
{
    made_event(profile, "cuda_runtime", name, profile->thread, start, duration,
               format("\"correlation\": %d,", ++profile->correlation));
    return profile->correlation;
}

void made_kernel(MadeProfile *profile, gint64 launch, const char *name, int stream, gint64 start, gint64 duration,
                 const char *args)
{
    int correlation = launch == NO_LAUNCH ? ++profile->correlation : made_call(profile, "cudaLaunchKernel", launch, 2);
    made_event(profile, "kernel", name, stream, start, duration, format("\"correlation\": %d, %s", correlation, args));
}

void made_all_reduce(MadeProfile *profile, gint64 launch, gint64 start, gint64 duration, gint64 bytes,
                     const char *group)
{
    made_kernel(profile, launch, "ncclDevKernel_AllReduce_Sum_f32_RING_LL", 20, start, duration,
                format("\"Collective name\": \"allreduce\", \"In msg nelems\": %" G_GINT64_FORMAT ", \"dtype\": "
                       "\"Float\", \"Process Group Name\": \"g\", \"Process Group Ranks\": \"%s\",",
                       bytes / 4, group));
}

const char *write_bytes(const char *path, const char *bytes, gsize length)
{
    g_autofree char *folder = g_path_get_dirname(path);
    ck_assert(!g_mkdir_with_parents(folder, 0777) && g_file_set_contents(path, bytes, (gssize)length, NULL));
    return path;
}

const char *write_gzip(const char *path, const char *mode, const char *bytes, gsize length)
{
    gzFile file = gzopen(path, mode);
    ck_assert(file && gzwrite(file, bytes, (unsigned)length) == (int)length && gzclose(file) == Z_OK);
    return path;
}

const char *made_profile_save(MadeProfile *profile, const char *path, int rank, int world)
{
    const char *text = format("{\"distributedInfo\": {\"rank\": %d, \"world_size\": %d},\n\"traceEvents\": [\n%s\n]}\n",
                              rank, world, profile->events->str);
    g_string_free(profile->events, TRUE);
    return write_bytes(path, text, strlen(text));
}

static void put_varint(GString *out, guint64 value)
{
    for (; value > 0x7f; value >>= 7U)
        g_string_append_c(out, (char)(value | 0x80U));
    g_string_append_c(out, (char)value);
}

static void put_number(GString *out, guint field, guint64 value)
{
    put_varint(out, field << 3U);
    put_varint(out, value);
}

/* Field 0 stands for a whole message, which has no tag. */
static void put_bytes(GString *out, guint field, const char *bytes, gsize length)
{
    if (field)
        put_varint(out, field << 3U | 2U);
    put_varint(out, length);
    g_string_append_len(out, bytes, (gssize)length);
}

GString *made_chakra(void)
{
    GString *chakra = g_string_new(NULL);
    put_bytes(chakra, 0, "\n\0050.0.4", 7);
    return chakra;
}

static void put_key(GString *node, const char *key, const char *value)
{
    g_autoptr(GString) inner = g_string_new(NULL);
    guint64 number = (guint64)g_ascii_strtoll(value, NULL, 10);
    if (!strcmp(key, "after") || !strcmp(key, "ctrl")) {
        put_number(node, *key == 'a' ? 5 : 4, number);
    } else if (!strcmp(key, "values")) {
        put_bytes(inner, 1, value, strlen(value));
        put_bytes(node, 8, inner->str, inner->len);
    } else {
        put_bytes(inner, 1, key, strlen(key));
        if (!strcmp(key, "pg_name"))
            put_bytes(inner, 29, value, strlen(value));
        else
            put_number(inner,
                       !strcmp(key, "is_cpu_op")                              ? 27
                       : !strcmp(key, "comm_size") || !strcmp(key, "num_ops") ? 13
                                                                              : 7,
                       number);
        put_bytes(node, 10, inner->str, inner->len);
    }
}

void made_node(GString *chakra, int id, NodeType type, const char *name, int duration, const char *keys)
{
    g_autoptr(GString) node = g_string_new(NULL);
    g_auto(GStrv) words = g_strsplit(keys, " ", -1);
    put_number(node, 1, (guint64)id);
    put_bytes(node, 2, name, strlen(name));
    put_number(node, 3, type);
    put_number(node, 7, (guint64)duration);
    for (char **word = words; *word; word++) {
        g_auto(GStrv) pair = g_strsplit(*word, "=", 2);
        put_key(node, pair[0], pair[1]);
    }
    put_bytes(chakra, 0, node->str, node->len);
}

const char *made_chakra_save(GString *chakra, const char *path)
{
    write_bytes(path, chakra->str, chakra->len);
    g_string_free(chakra, TRUE);
    return path;
}

const CsDoc *replay(const char *arguments)
{
    return at(collsim_json(format("simulate %s --no-store", arguments)), "results.0");
}

const char *notes_of(const CsDoc *doc)
{
    return column(at(doc, "notes"), "text");
}
