#include "cost/traffic.h"

/* The share of a whole that belongs to the others among `count`. */
static double others(double count)
{
    return (count - 1) / count;
}

/* These are per byte of the call, and `port` is for a whole domain. */
static CsTraffic all_to_all_traffic(const CsPlacement *placement)
{
    double ranks = placement->ranks, local = placement->ranks_per_domain, leaf = placement->ranks_per_leaf;
    /* With PXN, data first crosses NVLink to the GPU on the destination's rail. */
    gboolean pxn = placement->domains > 1 && placement->nvlinks;
    return (CsTraffic){pxn ? others(local) : (local - 1) / ranks, local * (ranks - local) / ranks,
                       leaf * (ranks - leaf) / ranks, 2};
}

static CsTraffic collective_traffic(const CsPlacement *placement, CsCollective collective, CsAlgorithm algorithm)
{
    double bus = cs_collective_bus_factor(collective, placement->ranks), local = placement->ranks_per_domain;
    double passes = collective == CS_ALL_REDUCE ? 2 : 1;
    double between_domains = passes * others(placement->domains), between_leaves = passes * others(placement->leaves);
    double in_switch = collective == CS_ALL_REDUCE ? 1 + 1 / local : 1;
    switch (algorithm) {
    case CS_RING:
        return (CsTraffic){placement->domains > 1 ? bus * others(local) : bus, bus, bus, 2.5 * bus};
    case CS_TREE: /* a chain in each node; across nodes, each channel starts its chain at another GPU */
        return (CsTraffic){placement->domains == 1 ? MIN(2, local - 1) : 2 * others(local), between_domains,
                           between_leaves, 5};
    case CS_PAT:
        return (CsTraffic){0, bus, between_leaves, 2.5};
    case CS_NVLS_TREE:
        return (CsTraffic){in_switch, between_domains, between_leaves, 4};
    case CS_NVLS:
        return (CsTraffic){in_switch, 1, 1, 2 * passes};
    case CS_TWO_SHOT:
        return (CsTraffic){bus, 0, 0, 4};
    case CS_ONE_SHOT:
        return (CsTraffic){local - 1, 0, 0, local + 1};
    default:
        return (CsTraffic){passes * others(local), 1, 1, 2.5 * passes};
    }
}

CsTraffic cs_traffic_of(const CsPlacement *placement, const CsCall *call, CsAlgorithm algorithm)
{
    if (placement->ranks == 1)
        return (CsTraffic){0};
    double size = (double)call->size_bytes, ports = placement->ports;
    /* A channel leaves by one NIC, and a graph has at most this many. */
    if (call->collective != CS_ALL_TO_ALL)
        ports = MIN(ports, 32);
    CsTraffic traffic;
    if (call->collective == CS_ALL_TO_ALL) {
        traffic = all_to_all_traffic(placement);
        size *= MAX(1, call->imbalance);
    } else if (call->collective == CS_SEND_RECV) {
        traffic = (CsTraffic){placement->ranks_per_domain > 1, 1, 1, call->one_way ? 1 : 2};
        ports = 1;
    } else {
        traffic = collective_traffic(placement, call->collective, algorithm);
    }
    return (CsTraffic){size * traffic.intra, placement->domains > 1 ? size * traffic.port / ports : 0,
                       placement->leaves > 1 ? size * traffic.uplink : 0, size * traffic.memory};
}
