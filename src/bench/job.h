/* Brings the ranks together, and finds out what they run on. Every rank of the job makes these calls. */
#pragma once

#include "rank.h"

/* Sets the rank's `world`, `machine`, `job`, `node` and `place`. Nodes must be alike. */
void bench_job_join(BenchRank *rank, const ncclUniqueId *id);
void bench_job_leave(BenchRank *rank);

/* Ends all ranks if any passes true. That one has said why. */
void bench_job_refuse_if(BenchRank *rank, bool refused);

/* The normal end of a communicator. */
void bench_job_destroy(BenchRank *rank, ncclComm_t *comm);
