/* Hands NCCL's id to other processes through a shared folder.
 *
 * Rank r writes a fresh token to PATH.r. Rank 0 writes PATH with the id and the tokens that it has seen. A rank takes
 * the id only from beside its own token, and then removes PATH.r; rank 0 removes PATH last. So files that a killed run
 * left behind mislead nobody. A file that is not one of these is never replaced. Both calls say why they failed. */
#pragma once

#include <nccl.h>

#include "common.h"

enum { BENCH_PATH_ROOM = 2200 };

bool bench_id_file_serve(const char *path, int ranks, double timeout_s, const ncclUniqueId *id);
bool bench_id_file_ask(const char *path, int rank, double timeout_s, ncclUniqueId *id);
