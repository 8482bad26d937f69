#include "program/group.h"

static CsGroup create(CsArena *arena, const char *name, int size, int communicators, int world)
{
    CsGroup group = {cs_arena_strdup(arena, name), size, .communicators = communicators};
    group.communicator_of = cs_arena_array(arena, int, world);
    group.members = cs_arena_array(arena, int, (gsize)size *(gsize)communicators);
    for (int rank = 0; rank < world; rank++)
        group.communicator_of[rank] = -1;
    return group;
}

CsGroup cs_group_regular(CsArena *arena, const char *name, int size, int stride, int covered, int world)
{
    CsGroup group = create(arena, name, size, covered / size, world);
    group.stride = stride;
    for (int rank = 0; rank < covered; rank++) {
        int communicator = rank / (size * stride) * stride + rank % stride;
        group.communicator_of[rank] = communicator;
        group.members[communicator * size + rank / stride % size] = rank;
    }
    return group;
}

CsGroup cs_group_numbered(CsArena *arena, const char *name, const int *communicator_of, int world)
{
    int communicators = 1, size = 0;
    for (int rank = 0; rank < world; rank++) {
        communicators = MAX(communicators, communicator_of[rank] + 1);
        size += communicator_of[rank] == 0;
    }
    CsGroup group = create(arena, name, size, communicators, world);
    g_autofree int *filled = cs_ints_filled(communicators, 0);
    for (int rank = 0; rank < world; rank++) {
        int communicator = group.communicator_of[rank] = communicator_of[rank];
        if (communicator >= 0)
            group.members[communicator * size + filled[communicator]++] = rank;
    }
    int stride = size > 1 ? group.members[1] - group.members[0] : 1;
    gboolean regular = size > 0 && size * communicators == world && world % ((gint64)size * stride) == 0;
    for (int i = 0; regular && i < world; i++)
        regular = group.members[i] / stride % size == i % size &&
                  (i % size == 0 || group.members[i] == group.members[i - 1] + stride);
    group.stride = regular ? stride : 0;
    return group;
}

CsGroup cs_group_listed(CsArena *arena, const char *name, CsSpan ranks, int world)
{
    CsGroup group = create(arena, name, ranks.length, 1, world);
    for (int i = 0; i < ranks.length; i++) {
        group.members[i] = ranks.items[i];
        group.communicator_of[ranks.items[i]] = 0;
    }
    return group;
}
