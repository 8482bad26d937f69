/* A schedule: the order in which each role issues its tasks. */
#pragma once

#include "program/program.h"

typedef struct {
    int roles;
    int *first; /* where each role's part of `tasks` starts, and then its length */
    int *tasks;
} CsOrder;

/* The program's own order. */
CsOrder *cs_order_new(const CsProgram *program);
CsOrder *cs_order_copy(const CsOrder *order);
void cs_order_free(CsOrder *order);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CsOrder, cs_order_free)

/* Of two orders of one program. */
gboolean cs_order_equal(const CsOrder *a, const CsOrder *b);

static inline int *cs_order_tasks(const CsOrder *order, int role)
{
    return order->tasks + order->first[role];
}

static inline CsSpan cs_order_span(const CsOrder *order, int role)
{
    return (CsSpan){cs_order_tasks(order, role), order->first[role + 1] - order->first[role]};
}

/* Where each task of a role stands. */
int *cs_order_positions(CsSpan tasks);
