#include "schedule/constraints.h"

static void chain_connections(const CsRole *role, GArray *edges)
{
    g_autofree int *last = cs_ints_filled((int)role->connections->len, CS_NONE);
    g_autofree int *chained = cs_ints_filled((int)role->connections->len, FALSE);
    for (int i = 0; i < cs_role_length(role); i++) {
        const CsTask *task = cs_role_task(role, i);
        if (cs_task_communicates(task) && (task->kind != CS_TASK_COLLECTIVE || !cs_task_is_async(task)))
            chained[task->connection] = TRUE;
    }
    for (int i = 0; i < cs_role_length(role); i++) {
        int connection = cs_role_task(role, i)->connection;
        if (connection == CS_NONE || !chained[connection])
            continue;
        if (last[connection] != CS_NONE)
            cs_pairs_add(edges, last[connection], i);
        last[connection] = i;
    }
}

CsConstraints cs_constraints_new(const CsRole *role, CsOrderRule rule)
{
    g_autoptr(GArray) edges = g_array_copy(role->edges);
    if (rule == CS_ORDER_FREE)
        chain_connections(role, edges);
    int previous = CS_NONE;
    for (int i = 0; i < cs_role_length(role) && rule != CS_ORDER_FREE; i++) {
        const CsTask *task = cs_role_task(role, i);
        gboolean guarded = rule == CS_ORDER_GUARDED && task->kind == CS_TASK_WAIT && task->partner != previous;
        if (previous != CS_NONE && (cs_task_communicates(task) || guarded))
            cs_pairs_add(edges, previous, i);
        if (cs_task_communicates(task))
            previous = i;
    }
    return (CsConstraints){role, cs_lists_backward(cs_role_length(role), edges),
                           cs_lists_forward(cs_role_length(role), edges)};
}

void cs_constraints_clear(CsConstraints *constraints)
{
    cs_lists_clear(&constraints->before);
    cs_lists_clear(&constraints->after);
}

int *cs_constraints_count(const CsConstraints *constraints)
{
    int *counts = cs_ints_filled(cs_role_length(constraints->role), 0);
    for (int i = 0; i < cs_role_length(constraints->role); i++)
        counts[i] = cs_lists_get(&constraints->before, i).length;
    return counts;
}

void cs_constraints_drag(const CsConstraints *constraints, int *order, int from, int to, int *marks)
{
    int step = from < to ? 1 : -1, count = 0, stay = from;
    g_autofree int *dragged = g_new(int, ABS(to - from) + 1);
    for (int at = from; at != to + step; at += step) {
        int task = order[at];
        marks[task] = at == from;
        CS_EACH (tie, cs_lists_get(from < to ? &constraints->before : &constraints->after, task))
            marks[task] = marks[task] || marks[tie];
        if (marks[task]) {
            dragged[count++] = task;
        } else {
            order[stay] = task;
            stay += step;
        }
    }
    for (int i = 0; i < count; i++, stay += step) {
        order[stay] = dragged[i];
        marks[dragged[i]] = FALSE;
    }
}
