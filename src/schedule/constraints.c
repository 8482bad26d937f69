#include "schedule/constraints.h"

CsConstraints cs_constraints_new(const CsRole *role, CsOrderRule rule)
{
    g_autoptr(GArray) edges = g_array_copy(role->edges);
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
