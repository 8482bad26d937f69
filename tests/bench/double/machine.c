/* The machine that the double plays, and its faults. */
#include <stdio.h>
#include <unistd.h>

#include "double.h"

enum { RULE_BROKEN = 99 };

static Device devices[MOST_DEVICES];
static _Thread_local Device *current;

void break_rule(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    fprintf(stderr, "double: a rule is broken: %s\n", g_strdup_vprintf(format, args));
    va_end(args);
    _exit(RULE_BROKEN);
}

int setting(const char *name, int usual)
{
    const char *text = g_getenv(name);
    return text ? (int)g_ascii_strtoll(text, NULL, 10) : usual;
}

static gpointer load_machine(gpointer name)
{
    GError *error = NULL;
    g_autoptr(GPtrArray) settings = g_ptr_array_new();
    CsTopology *topology = cs_topology_load(name ? name : "dgx-h100", settings, NULL, &error);
    RULE(topology, "%s", error->message);
    return topology;
}

const CsTopology *machine(void)
{
    static GOnce once = G_ONCE_INIT;
    return g_once(&once, load_machine, getenv("DOUBLE_MACHINE"));
}

int this_node(void)
{
    return setting("DOUBLE_NODE", setting("OMPI_COMM_WORLD_RANK", 0) / machine()->node.gpus);
}

/* The linker sends the program's calls of gethostname here. */
int __wrap_gethostname(char *name, size_t room); // NOLINT(bugprone-reserved-identifier)
int __wrap_gethostname(char *name, size_t room)  // NOLINT(bugprone-reserved-identifier)
{
    snprintf(name, room, "node%d", this_node());
    return 0;
}

int device_count(void)
{
    return setting("DOUBLE_GPUS", machine()->node.gpus);
}

void choose_device(int index)
{
    RULE(index >= 0 && index < MIN(device_count(), MOST_DEVICES), "there is no device %d", index);
    current = &devices[index];
    if (current->truth)
        return;
    GError *error = NULL;
    current->index = index;
    current->rank = -1;
    current->allocations = g_array_new(FALSE, FALSE, sizeof(Allocation));
    current->truth = cs_cost_model_new(machine(), "fitted", &error);
    RULE(current->truth, "%s", error->message);
    current->nccl_model = cs_cost_model_new(machine(), "nccl", NULL);
}

Device *current_device(void)
{
    RULE(current, "this thread has not called cudaSetDevice");
    return current;
}

bool has_fault(const char *kind)
{
    const char *fault = getenv("DOUBLE_FAULT");
    if (!fault || !g_str_has_prefix(fault, kind))
        return false;
    int rank = current->rank >= 0 ? current->rank : current->index;
    return g_ascii_strtoll(fault + strlen(kind) + 1, NULL, 10) == rank;
}

void expect_no_gpu_waits_for_us(const char *call)
{
    RULE(!is_busy(current_device()), "%s would block on this GPU's queued work, with no time-out", call);
    for (int i = 0; i < MOST_DEVICES; i++)
        RULE(devices[i].world_calls <= current->world_calls,
             "%s can deadlock: GPU %d runs a kernel that waits for this thread", call, i);
}

__attribute__((destructor)) static void expect_all_released(void)
{
    for (int i = 0; i < MOST_DEVICES; i++)
        RULE(!devices[i].handles, "GPU %d ends with %d allocations, streams, events, handles or communicators", i,
             devices[i].handles);
}
