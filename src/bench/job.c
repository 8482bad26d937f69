#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): for sched_getaffinity
#include "job.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>

static void read_machine(BenchRank *rank)
{
    BenchMachine *machine = &rank->machine;
    struct cudaDeviceProp gpu;
    BENCH_CUDA(rank, cudaGetDeviceProperties(&gpu, rank->device));
    snprintf(machine->gpu, sizeof machine->gpu, "%s", gpu.name);
    machine->sms = gpu.multiProcessorCount;
    machine->compute_capability = 10 * gpu.major + gpu.minor;
    machine->memory_bytes = gpu.totalGlobalMem;
    BENCH_CUDA(rank, cudaRuntimeGetVersion(&machine->cuda));
    BENCH_NCCL(rank, ncclGetVersion(&machine->nccl));

    /* The runtime knows only which CUDA the driver is for. The kernel module has the driver's own number. */
    int driver = 0;
    BENCH_CUDA(rank, cudaDriverGetVersion(&driver));
    FILE *module = fopen("/sys/module/nvidia/version", "r");
    if (!module || !fgets(machine->driver, sizeof machine->driver, module))
        snprintf(machine->driver, sizeof machine->driver, "for CUDA %d.%d", driver / 1000, driver % 1000 / 10);
    machine->driver[strcspn(machine->driver, "\n")] = '\0';
    if (module)
        fclose(module);
}

void bench_job_refuse_if(BenchRank *rank, bool refused)
{
    if (bench_rank_agree(rank, refused))
        bench_rank_quit(rank, BENCH_REFUSED);
}

/* Nodes are numbered by their lowest ranks, however the launcher dealt the ranks out. */
static void find_place(BenchRank *rank)
{
    uint64_t *hosts = bench_allocate(rank->count, sizeof *hosts), *nodes = bench_allocate(rank->count, sizeof *nodes);
    int *ranks_on = bench_allocate(rank->count, sizeof *ranks_on), count = 0;
    hosts[rank->index] = bench_hash(rank->host);
    bench_rank_agree_on(rank, hosts, rank->count);
    for (int i = 0; i < rank->count; i++) {
        int node = 0;
        while (node < count && nodes[node] != hosts[i])
            node++;
        nodes[node] = hosts[i];
        count = BENCH_MAX(count, node + 1);
        if (i == rank->index) {
            rank->node = node;
            rank->place = ranks_on[node];
        }
        ranks_on[node]++;
    }
    rank->job = (BenchShape){count, ranks_on[0]};
    bool uneven = !rank->place && ranks_on[rank->node] != ranks_on[0];
    if (uneven)
        bench_say("every node needs the same number of ranks, but %s has %d and rank 0's has %d", rank->host,
                  ranks_on[rank->node], ranks_on[0]);
    free(hosts);
    free(nodes);
    free(ranks_on);
    bench_job_refuse_if(rank, uneven);
}

static void require_same_machines(BenchRank *rank)
{
    uint64_t own = bench_hash(rank->machine.gpu) ^ (uint64_t)rank->machine.nccl;
    bool differs = bench_rank_agree(rank, rank->index ? 0 : own) != own;
    if (differs)
        bench_say("rank %d on %s has another GPU (%s) or NCCL (%d) than rank 0; choose like GPUs, as with "
                  "CUDA_VISIBLE_DEVICES",
                  rank->index, rank->host, rank->machine.gpu, rank->machine.nccl);
    bench_job_refuse_if(rank, differs);
}

/* Both srun and mpirun can bind a rank to one core without being asked. */
static void warn_of_one_core(BenchRank *rank)
{
    cpu_set_t cores;
    bool bound = !sched_getaffinity(0, sizeof cores, &cores) && CPU_COUNT(&cores) < 2;
    if (rank->job.nodes > 1 && bench_rank_agree(rank, bound) && !rank->index)
        bench_say("warning: a rank has one CPU core, which it must share with NCCL's network thread, so times across "
                  "nodes will be too long; try srun's --cpus-per-task 4 or mpirun's --bind-to none");
}

void bench_job_join(BenchRank *rank, const ncclUniqueId *id)
{
    read_machine(rank);
    bench_rank_begin(rank, "joining the other ranks");
    ncclComm_t world = NULL;
    BENCH_NCCL(rank, ncclCommInitRank(&world, rank->count, *id, rank->index));
    rank->world = world;
    find_place(rank);
    require_same_machines(rank);
    warn_of_one_core(rank);
}

void bench_job_destroy(BenchRank *rank, ncclComm_t *comm)
{
    BENCH_NCCL(rank, ncclCommFinalize(*comm));
    ncclComm_t finalized = *comm;
    *comm = NULL;
    BENCH_NCCL(rank, ncclCommDestroy(finalized));
}

void bench_job_leave(BenchRank *rank)
{
    bench_rank_begin(rank, "leaving the job");
    bench_rank_agree(rank, 0);
    bench_rank_meet(rank);
    bench_job_destroy(rank, &rank->world);
    bench_rank_meet(rank);
}
