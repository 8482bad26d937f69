/* Moves a communicator's data. Each rank posts its input, and takes its result once all have. */
#include <fcntl.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "double.h"

typedef struct {
    Signature signature;
    int repeats;
    bool known;
    long sent_at[MOST_RANKS]; /* where the data for each peer starts, or -1 */
    _Alignas(16) char data[DATA_LIMIT];
} Post;

typedef struct {
    sem_t wake;
    int ranks, node, gpu;
    char choice[256];
    Post posts[2]; /* a rank can be one call ahead of another */
} Seat;

struct Exchange {
    atomic_int joined, lost;
    atomic_long posts;
    Seat seats[MOST_RANKS];
};

/* The file is in the test's folder, where all ranks run. */
void exchange_create(ncclUniqueId *id)
{
    *id = (ncclUniqueId){"double-XXXXXX"};
    int file = mkstemp(id->internal);
    RULE(file >= 0 && !ftruncate(file, sizeof(Exchange)), "cannot make a file in this folder");
    close(file);
}

bool exchange_join(ncclComm_t comm, const ncclUniqueId *id, int *nodes)
{
    int file = g_str_has_prefix(id->internal, "double-") ? open(id->internal, O_RDWR) : -1;
    RULE(file >= 0, "each communicator needs a fresh id from ncclGetUniqueId");
    Exchange *exchange = comm->exchange = mmap(NULL, sizeof(Exchange), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    Seat *own = &exchange->seats[comm->rank];
    RULE(!own->ranks, "rank %d joins twice", comm->rank);
    sem_init(&own->wake, true, 0);
    own->ranks = comm->ranks;
    own->node = this_node();
    own->gpu = setting("CUDA_VISIBLE_DEVICES", 0) + comm->device->index;
    const char *algorithm = getenv("NCCL_ALGO"), *protocol = getenv("NCCL_PROTO");
    snprintf(own->choice, sizeof own->choice, "%s/%s", algorithm ? algorithm : "", protocol ? protocol : "");
    if (++exchange->joined == comm->ranks)
        unlink(id->internal);
    while (exchange->joined < comm->ranks)
        g_usleep(1000);

    *nodes = 0;
    for (const Seat *seat = exchange->seats; seat < exchange->seats + comm->ranks; seat++) {
        RULE(seat->ranks == comm->ranks && !strcmp(seat->choice, own->choice),
             "ranks differ in their count, NCCL_ALGO or NCCL_PROTO");
        bool first = true;
        for (const Seat *earlier = exchange->seats; earlier < seat; earlier++) {
            if (earlier->node == seat->node && earlier->gpu == seat->gpu)
                return false;
            first &= earlier->node != seat->node;
        }
        *nodes += first;
    }
    return true;
}

void exchange_leave(ncclComm_t comm)
{
    munmap(comm->exchange, sizeof(Exchange));
}

bool exchange_has_lost_a_rank(ncclComm_t comm)
{
    return comm->exchange->lost;
}

static Post *post_of(ncclComm_t comm, int rank)
{
    return &comm->exchange->seats[rank].posts[comm->posts % 2];
}

static void post(const Op *op)
{
    const Call *call = op->call;
    ncclComm_t comm = call->comm;
    Post *own = post_of(comm, comm->rank);
    size_t bytes = call->signature.bytes / (call->signature.collective == CS_ALL_GATHER ? comm->ranks : 1), used = 0;
    own->signature = call->signature;
    own->repeats = op->repeats;
    own->known = call->signature.bytes <= DATA_LIMIT && !allocation_of(call->from, 1)->unknown;
    if (own->known && !call->send_count)
        memcpy(own->data, call->from, bytes);
    memset(own->sent_at, -1, sizeof own->sent_at);
    for (const Transfer *send = call->sends; send < call->sends + call->send_count; used += send++->bytes) {
        own->sent_at[send->peer] = (long)used;
        if (own->known)
            memcpy(own->data + used, send->from, send->bytes);
    }
    if (++comm->exchange->posts == (comm->posts + 1) * comm->ranks)
        for (int i = 0; i < comm->ranks; i++)
            sem_post(&comm->exchange->seats[i].wake);
}

static void reduce(const Call *call, size_t offset, size_t bytes)
{
    memset(call->to, 0, bytes);
    for (int rank = 0; rank < call->comm->ranks; rank++) {
        const void *part = post_of(call->comm, rank)->data + offset;
        for (size_t i = 0; call->signature.type == ncclFloat32 && i < bytes / sizeof(float); i++)
            ((float *)call->to)[i] += ((const float *)part)[i];
        for (size_t i = 0; call->signature.type == ncclUint64 && i < bytes / sizeof(uint64_t); i++)
            ((uint64_t *)call->to)[i] = MAX(((uint64_t *)call->to)[i], ((const uint64_t *)part)[i]);
    }
}

static void take_result(const Call *call, bool known)
{
    ncclComm_t comm = call->comm;
    CsCollective collective = call->signature.collective;
    size_t part = call->signature.bytes / comm->ranks,
           bytes = collective == CS_REDUCE_SCATTER ? part : call->signature.bytes;
    for (const Transfer *receive = call->receives; receive < call->receives + call->receive_count; receive++) {
        const Post *sender = post_of(comm, receive->peer);
        RULE(sender->sent_at[comm->rank] >= 0, "rank %d receives what rank %d does not send", comm->rank,
             receive->peer);
        if (carries_out(receive->to, receive->bytes, known))
            memcpy(receive->to, sender->data + sender->sent_at[comm->rank], receive->bytes);
    }
    if ((collective == CS_REDUCE && comm->rank != call->signature.root) || !carries_out(call->to, bytes, known))
        return;
    if (cs_collective_reduces(collective))
        reduce(call, collective == CS_REDUCE_SCATTER ? comm->rank * part : 0, bytes);
    if (collective == CS_BROADCAST)
        memcpy(call->to, post_of(comm, call->signature.root)->data, bytes);
    for (int rank = 0; collective == CS_ALL_GATHER && rank < comm->ranks; rank++)
        memcpy(call->to + rank * part, post_of(comm, rank)->data, part);
    if (call->signature.bytes == FAULT_BYTES && comm != comm->device->world && has_fault("corrupt"))
        ((float *)(call->to + bytes))[-1] += 1;
}

static void doze(sem_t *wake)
{
    gint64 until = g_get_real_time() + 5000;
    sem_timedwait(wake, &(struct timespec){until / G_USEC_PER_SEC, until % G_USEC_PER_SEC * 1000});
}

bool exchange_run(Op *op)
{
    Call *call = op->call;
    ncclComm_t comm = call->comm;
    bool struck = call->signature.bytes == FAULT_BYTES && comm != comm->device->world;
    if (struck && has_fault("die")) {
        while (comm->exchange->posts < (comm->posts + 1) * comm->ranks - 1)
            g_usleep(1000);
        comm->exchange->lost = true;
        raise(SIGKILL);
    }
    if (!call->posted && !(struck && has_fault("hang"))) {
        post(op);
        call->posted = true;
    }
    doze(&comm->exchange->seats[comm->rank].wake);
    if (comm->exchange->posts < (comm->posts + 1) * comm->ranks)
        return false;
    bool known = true;
    for (int rank = 0; rank < comm->ranks; rank++) {
        const Post *other = post_of(comm, rank);
        RULE(!memcmp(&other->signature, &call->signature, sizeof(Signature)) && other->repeats == op->repeats,
             "ranks %d and %d make different calls", rank, comm->rank);
        known &= other->known;
    }
    take_result(call, known);
    comm->posts++;
    return true;
}
