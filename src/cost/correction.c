#include "cost/correction.h"

#include <math.h>

/* A curve's strength falls by e over this many doublings of the nodes, or of the ranks on each. */
static const double node_reach = 8, rank_reach = 2;

CsCorrection cs_correction_find(const GArray *curves, const CsTopology *topology, const CsPlacement *placement,
                                CsCollective collective, const CsEstimate *way)
{
    CsCorrection best = {0};
    for (guint i = 0; i < curves->len; i++) {
        const CsCurve *curve = &g_array_index(curves, CsCurve, i);
        if (curve->collective != collective || curve->algorithm != way->algorithm || curve->protocol != way->protocol)
            continue;
        gboolean same = curve->nodes == placement->hosts && curve->ranks == placement->ranks;
        if (!same && (curve->nodes > topology->nvlink_domain) != (placement->domains > 1))
            continue;
        double nodes = (double)placement->hosts / curve->nodes, ranks = (double)placement->ranks / curve->ranks;
        double strength = exp(-fabs(log2(nodes)) / node_reach - fabs(log2(ranks / nodes)) / rank_reach);
        if (strength > best.strength)
            best = (CsCorrection){curve, strength};
    }
    return best;
}

double cs_correction_apply(CsCorrection correction, gint64 size_bytes, CsTimeAtSize model, gconstpointer data)
{
    const CsCurve *curve = correction.curve;
    double latency = model(0, data), time = model(size_bytes, data);
    double modelled = latency, corrected = 0, factor = 1; /* at the knot below */
    for (int i = 0; i < curve->knots; i++) {
        factor = pow(curve->factors[i], correction.strength);
        double next_modelled = model(curve->sizes[i], data), next = fmax(corrected, factor * next_modelled);
        /* Beyond its ends, a factor holds for latency and for bandwidth as far as each made up the time there. */
        if (!i)
            corrected = fmin(next, latency * pow(factor, latency / next_modelled));
        if (size_bytes <= curve->sizes[i])
            return next_modelled > modelled
                       ? corrected + (next - corrected) * (time - modelled) / (next_modelled - modelled)
                       : next;
        modelled = next_modelled;
        corrected = next;
    }
    return corrected + (time - modelled) * pow(factor, 1 - latency / modelled);
}

gboolean cs_correction_covers(CsCorrection correction, gint64 size_bytes)
{
    return correction.strength == 1 && size_bytes >= correction.curve->sizes[0] &&
           size_bytes <= correction.curve->sizes[correction.curve->knots - 1];
}
