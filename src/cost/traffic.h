/* The payload that a call puts on each kind of link, in bytes, in the busier direction.
 *
 * The estimators use it so that no link carries more than its rate, and the engine to share links between calls. */
#pragma once

#include "cluster/placement.h"
#include "cost/collective.h"

typedef struct {
    double intra;  /* over one GPU's NVLink or PCIe */
    double port;   /* over one of the group's NIC ports */
    double uplink; /* from one leaf switch to the spine */
    double memory; /* read and written in one GPU's memory */
} CsTraffic;

CsTraffic cs_traffic_of(const CsPlacement *placement, const CsCall *call, CsAlgorithm algorithm);
