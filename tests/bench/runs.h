/* Starts collsim-bench, real or with the double, and reads what it wrote. */
#pragma once

#include <gio/gio.h>

#include "base/yaml.h"
#include "support.h"

#define DOUBLE "\"$COLLSIM_BENCH_DOUBLE\" -o out.jsonl "
#define REAL "\"$COLLSIM_BENCH_REAL\" -o out.jsonl "

/* Six sizes of one collective, around the one that the double's faults strike. */
#define SWEEP "--kinds collective --collectives all_reduce --groups all --algorithms auto --max-size 32K "

/* On this host and its loopback interface alone. Local ranks thus count through all of the double's nodes, so each
 * gets that many GPUs. Open MPI does not free all that it allocates. */
#define MPIRUN                                                                                                         \
    "mpirun --allow-run-as-root --oversubscribe --bind-to none --mca oob_tcp_if_include lo --mca pml ob1 "             \
    "--mca btl self,vader -x DOUBLE_GPUS=16 -x ASAN_OPTIONS=detect_leaks=0 "

/* Whatever started the tests is no launcher of theirs. */
static inline void leave_launcher(void)
{
    static const char *const prefixes[] = {"SLURM_",     "OMPI_",     "PMI",        "MPI_LOCAL",   "TORCHELASTIC_",
                                           "LOCAL_RANK", "NCCL_ALGO", "NCCL_PROTO", "NCCL_COLLNET"};
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name; name++)
        for (gsize i = 0; i < G_N_ELEMENTS(prefixes); i++)
            if (g_str_has_prefix(*name, prefixes[i]))
                g_unsetenv(*name);
}

static inline GSubprocess *start(const char *command)
{
    leave_launcher();
    GSubprocess *process = g_subprocess_new(G_SUBPROCESS_FLAGS_STDOUT_PIPE | G_SUBPROCESS_FLAGS_STDERR_PIPE, NULL, "sh",
                                            "-c", command, NULL);
    ck_assert(process);
    return process;
}

/* The status is 128 and the signal's number if one ended it. */
static inline Output finish(GSubprocess *started)
{
    g_autoptr(GSubprocess) process = started;
    g_autofree char *out = NULL, *err = NULL;
    ck_assert(g_subprocess_communicate_utf8(process, NULL, NULL, &out, &err, NULL));
    ck_assert_msg(!strstr(err, "a rule is broken") && !strstr(err, "Sanitizer") && !strstr(err, "runtime error"),
                  "%.3000s", err + MAX(strlen(err), 3000) - 3000);
    int status = g_subprocess_get_if_exited(process) ? g_subprocess_get_exit_status(process)
                                                     : 128 + g_subprocess_get_term_sig(process);
    return (Output){status, format("%s", out), format("%s", err)};
}

static inline Output expect_end(Output output, int status, const char *message)
{
    ck_assert_msg(output.status == status && strstr(output.err, message), "expected %d and \"%s\", got %d: %.3000s",
                  status, message, output.status, output.err + MAX(strlen(output.err), 3000) - 3000);
    return output;
}

static inline Output expect_run(const char *command, int status, const char *message)
{
    return expect_end(finish(start(command)), status, message);
}

/* The lines of out.jsonl that hold a text, as a list that lives until the test ends. */
static inline const CsDoc *lines_with(const char *text)
{
    static GPtrArray *kept;
    g_auto(GStrv) lines = g_strsplit(read_file("out.jsonl"), "\n", -1);
    g_autoptr(GString) list = g_string_new("[");
    for (char **line = lines; *line; line++)
        if (**line && strstr(*line, text))
            g_string_append_printf(list, "%s,\n", *line);
    g_string_append(list, "]");
    CsDoc *doc = cs_yaml_parse(list->str, "out.jsonl", NULL);
    ck_assert(doc);
    kept = kept ? kept : g_ptr_array_new();
    g_ptr_array_add(kept, doc);
    return doc;
}

static inline int count_with(const char *text)
{
    return cs_doc_length(lines_with(text));
}

static inline const char *sizes_measured(void)
{
    return column(lines_with("\"check\":\"ok\""), "size_bytes");
}

#define ALL_OF_SWEEP "1024 2048 4096 8192 16384 32768"

/* Writes machine.yaml, for the double to play, and names it in the environment. */
static inline void play(const char *topology)
{
    g_setenv("DOUBLE_MACHINE", write_file("machine.yaml", topology), TRUE);
}
