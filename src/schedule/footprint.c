#include "schedule/footprint.h"

CsFootprint cs_footprint_new(const CsRole *role, CsSpan order)
{
    int buffers = (int)role->buffers->len;
    CsFootprint footprint = {role, 0, g_new0(gint64, order.length + 1), g_new0(gint64, order.length + 1),
                             .last_user = cs_ints_filled(buffers, CS_NONE)};
    CS_EACH (task, order)
        CS_EACH (buffer, cs_lists_get(&role->touched, task))
            footprint.last_user[buffer] = cs_role_buffer(role, buffer)->kept ? CS_NONE : task;
    for (int i = 0; i < buffers; i++) {
        const CsBuffer *buffer = cs_role_buffer(role, i);
        *(buffer->producer == CS_NONE ? &footprint.resident : &footprint.allocated[buffer->producer]) += buffer->bytes;
        if (footprint.last_user[i] != CS_NONE)
            footprint.freed[footprint.last_user[i]] += buffer->bytes;
    }
    gint64 live = footprint.peak = footprint.resident;
    CS_EACH (task, order) {
        footprint.peak = MAX(footprint.peak, live + footprint.allocated[task]);
        live += cs_footprint_change(&footprint, task);
    }
    return footprint;
}

void cs_footprint_clear(CsFootprint *footprint)
{
    g_clear_pointer(&footprint->allocated, g_free);
    g_clear_pointer(&footprint->freed, g_free);
    g_clear_pointer(&footprint->last_user, g_free);
}

void cs_footprint_swap(CsFootprint *footprint, int first, int second)
{
    if (!footprint->freed[second])
        return;
    CS_EACH (buffer, cs_lists_get(&footprint->role->touched, first)) {
        if (footprint->last_user[buffer] != second)
            continue;
        footprint->last_user[buffer] = first;
        footprint->freed[second] -= cs_role_buffer(footprint->role, buffer)->bytes;
        footprint->freed[first] += cs_role_buffer(footprint->role, buffer)->bytes;
    }
}
