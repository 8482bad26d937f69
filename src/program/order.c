#include "program/order.h"

#include <string.h>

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

gboolean cs_order_equal(const CsOrder *a, const CsOrder *b)
{
    return !memcmp(a->tasks, b->tasks, sizeof(int) * (gsize)a->first[a->roles]);
}

int *cs_order_positions(CsSpan tasks)
{
    int *positions = cs_ints_filled(tasks.length, CS_NONE);
    for (int i = 0; i < tasks.length; i++)
        positions[tasks.items[i]] = i;
    return positions;
}
