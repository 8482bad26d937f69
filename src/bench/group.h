/* The communicator that is being measured. Every rank of the job makes these calls, whether it is a member or not. */
#pragma once

#include "rank.h"

/* The user's NCCL_ALGO and NCCL_PROTO, which hold for NCCL's own choice. NULL if they are not set. */
typedef struct {
    char *algorithm, *protocol;
} BenchUserChoice;

/* NCCL adds its configuration files to the environment when it starts, so this comes after joining the job. */
BenchUserChoice bench_group_read_choice(void);
void bench_group_clear_choice(BenchUserChoice *choice);

/* Why the setting is not worth a try on this machine, or NULL. */
const char *bench_group_rule_out(BenchRank *rank, const BenchSetting *setting);

void bench_group_open(BenchRank *rank, const BenchSetting *setting, const BenchUserChoice *choice);

/* NCCL wants a communicator aborted once it has refused a call. */
void bench_group_close(BenchRank *rank, bool refused);

/* The rank's number in a group of that shape, or -1. */
int bench_group_index(const BenchRank *rank, BenchShape shape);
