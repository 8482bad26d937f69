#include "measure.h"

#include "collective.h"
#include "compute.h"

static const BenchResult no_kernel = {.skipped = "cuBLAS has no such kernel for this GPU"};
static const BenchResult unavailable = {.skipped = "NCCL does not have this algorithm and protocol for this group",
                                        .refused = true};

static BenchResult result_of(BenchTime time)
{
    BenchResult result = {.time_us = time.us};
    snprintf(result.json, sizeof result.json, "\"time_us\":%.3f,\"spread\":%.4f", time.us, time.spread);
    return result;
}

static BenchResult measure_collective(BenchRank *rank, const BenchCall *call)
{
    BenchVerdict verdict = bench_collective_check(rank, call);
    if (verdict == BENCH_UNAVAILABLE)
        return unavailable;
    double estimate_us = bench_collective_estimate(rank, call);
    BenchCollectiveState state = {.call = call};
    BenchWork work = bench_collective_work(rank, &state);
    BenchResult result = result_of(bench_timing_alone(rank, &work));
    result.wrong = verdict == BENCH_WRONG;
    if (estimate_us >= 0 && estimate_us < 1e12)
        bench_append(result.json, sizeof result.json, ",\"nccl_estimate_us\":%.3f", estimate_us);
    else
        bench_append(result.json, sizeof result.json, ",\"nccl_estimate_us\":null");
    bench_append(result.json, sizeof result.json, ",\"check\":\"%s\"", result.wrong ? "failed" : "ok");
    return result;
}

static BenchResult measure_overlap(BenchRank *rank, const BenchCall *call, BenchWork kernel)
{
    BenchVerdict verdict = bench_collective_check(rank, call);
    if (verdict == BENCH_UNAVAILABLE)
        return unavailable;
    if (verdict == BENCH_WRONG)
        return (BenchResult){.skipped = "the collective failed its data check", .wrong = true};
    BenchCollectiveState state = {.call = call};
    BenchWork collective = bench_collective_work(rank, &state);
    if (!rank->group)
        kernel.queue = NULL;
    /* Alone first, which also loads both kernels: loading one while the other waits for a peer could deadlock. */
    BenchTime kernel_alone = bench_timing_alone(rank, &kernel);
    BenchTime collective_alone = bench_timing_alone(rank, &collective);
    BenchTime kernel_beside = bench_timing_beside(rank, &kernel, kernel_alone.us, &collective, collective_alone.us);
    BenchTime collective_beside = bench_timing_beside(rank, &collective, collective_alone.us, &kernel, kernel_alone.us);
    if (kernel_beside.us == 0 || collective_beside.us == 0)
        return (BenchResult){.skipped = "the two could not be kept running together"};
    BenchResult result = {0};
    snprintf(result.json, sizeof result.json,
             "\"kernel_alone_us\":%.3f,\"kernel_together_us\":%.3f,\"collective_alone_us\":%.3f,"
             "\"collective_together_us\":%.3f,\"spread\":%.4f",
             kernel_alone.us, kernel_beside.us, collective_alone.us, collective_beside.us,
             BENCH_MAX(kernel_beside.spread, collective_beside.spread));
    return result;
}

BenchResult bench_measure(BenchRank *rank, const BenchItem *item)
{
    if (item->kind == BENCH_COLLECTIVE)
        return measure_collective(rank, &item->call);
    BenchCompute compute;
    BenchResult result = no_kernel;
    if (bench_compute_prepare(rank, &item->kernel, &compute)) {
        BenchWork work = bench_compute_work(&compute);
        result = item->kind == BENCH_OVERLAP ? measure_overlap(rank, &item->call, work)
                                             : result_of(bench_timing_alone(rank, &work));
    }
    bench_compute_clear(rank, &compute);
    return result;
}
