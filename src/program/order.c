#include "program/order.h"

#include <string.h>

#include "base/arith.h"

CsOrder *cs_order_new(const CsProgram *program)
{
    CsOrder *order = g_new0(CsOrder, 1);
    order->roles = (int)program->roles->len;
    order->first = g_new0(int, order->roles + 1);
    for (int role = 0; role < order->roles; role++)
        order->first[role + 1] = order->first[role] + cs_role_length(cs_program_role(program, role));
    order->tasks = g_new(int, order->first[order->roles] + 1);
    for (int role = 0; role < order->roles; role++)
        for (int task = 0; task < cs_order_span(order, role).length; task++)
            cs_order_tasks(order, role)[task] = task;
    return order;
}

CsOrder *cs_order_copy(const CsOrder *order)
{
    CsOrder *copy = g_memdup2(order, sizeof *order);
    copy->first = g_memdup2(order->first, sizeof(int) * (gsize)(order->roles + 1));
    copy->tasks = g_memdup2(order->tasks, sizeof(int) * (gsize)(order->first[order->roles] + 1));
    return copy;
}

void cs_order_free(CsOrder *order)
{
    g_free(order->first);
    g_free(order->tasks);
    g_free(order);
}

guint64 cs_order_hash(const CsOrder *order)
{
    guint64 hash = 0;
    for (int i = 0; i < order->first[order->roles]; i++)
        hash = cs_hash_mix(hash, (guint64)order->tasks[i]);
    return hash;
}

int *cs_order_positions(CsSpan tasks)
{
    int *positions = cs_ints_filled(tasks.length, CS_NONE);
    for (int i = 0; i < tasks.length; i++)
        positions[tasks.items[i]] = i;
    return positions;
}

void cs_order_move(int *tasks, int from, int to)
{
    int task = tasks[from];
    if (from < to)
        memmove(tasks + from, tasks + from + 1, sizeof(int) * (gsize)(to - from));
    else
        memmove(tasks + to + 1, tasks + to, sizeof(int) * (gsize)(from - to));
    tasks[to] = task;
}
