/* A binary min-heap of (key, index) pairs, ordered by key and then by index. It allocates only when it grows. */
#pragma once

#include <glib.h>

typedef struct {
    gint64 key;
    int index;
} CsHeapItem;

typedef struct {
    CsHeapItem *items;
    int length, capacity;
} CsHeap;

static inline void cs_heap_clear(CsHeap *heap)
{
    g_free(heap->items);
    *heap = (CsHeap){0};
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CsHeap, cs_heap_clear)

static inline gboolean cs_heap_less(CsHeapItem a, CsHeapItem b)
{
    return a.key < b.key || (a.key == b.key && a.index < b.index);
}

static inline void cs_heap_push(CsHeap *heap, gint64 key, int index)
{
    if (heap->length == heap->capacity) {
        heap->capacity = MAX(16, 2 * heap->capacity);
        heap->items = g_renew(CsHeapItem, heap->items, heap->capacity);
    }
    CsHeapItem item = {key, index};
    int at = heap->length++;
    for (; at > 0 && cs_heap_less(item, heap->items[(at - 1) / 2]); at = (at - 1) / 2)
        heap->items[at] = heap->items[(at - 1) / 2];
    heap->items[at] = item;
}

static inline CsHeapItem cs_heap_pop(CsHeap *heap)
{
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): callers pop only what they pushed
    CsHeapItem top = heap->items[0], last = heap->items[--heap->length];
    int at = 0;
    for (int child = 1; child < heap->length; child = 2 * at + 1) {
        child += child + 1 < heap->length && cs_heap_less(heap->items[child + 1], heap->items[child]);
        if (!cs_heap_less(heap->items[child], last))
            break;
        heap->items[at] = heap->items[child];
        at = child;
    }
    heap->items[at] = last;
    return top;
}
