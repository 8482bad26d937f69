/* The output file: a JSON object a line, each written whole as soon as it is known. The calls say why they failed. */
#pragma once

#include "plan.h"

typedef struct {
    char gpu[256], driver[64];
    int cuda, nccl; /* as the libraries give their versions */
    int sms, compute_capability;
    size_t memory_bytes;
} BenchMachine;

typedef struct {
    const char *path;
    FILE *file;
    char stamp[2048]; /* how every line starts */
} BenchJournal;

/* Marks the items that the file holds as done, and drops a last line that was cut short. It leaves alone, and refuses,
 * a file that anything but this machine has written. */
bool bench_journal_open(BenchJournal *journal, const char *path, const BenchMachine *machine, BenchPlan *plan);

bool bench_journal_begin_run(BenchJournal *journal, const BenchMachine *machine, BenchShape job);

/* `results` are JSON members. */
bool bench_journal_add(BenchJournal *journal, const BenchItem *item, const char *results);
bool bench_journal_close(BenchJournal *journal);
