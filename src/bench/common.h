/* Exit statuses, messages and the clock. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum { BENCH_DONE = 0, BENCH_FAILED = 1, BENCH_REFUSED = 2, BENCH_NO_GPU = 4 } BenchStatus;

/* The data check's sums are exact in fp32 up to this many ranks. */
enum { BENCH_MOST_RANKS = 16384 };

#define BENCH_KIB ((size_t)1 << 10)
#define BENCH_MIB ((size_t)1 << 20)
#define BENCH_GIB ((size_t)1 << 30)

#define BENCH_PRINTF(format_index) __attribute__((format(printf, (format_index), (format_index) + 1)))
#define BENCH_COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define BENCH_MIN(a, b) ((a) < (b) ? (a) : (b))
#define BENCH_MAX(a, b) ((a) > (b) ? (a) : (b))

/* A line on standard error, in one write, so that those of several ranks do not mix. */
void bench_say(const char *format, ...) BENCH_PRINTF(1);

/* Says it and yields false, so that a check reads `return bench_complain(...)`. */
#define bench_complain(...) (bench_say(__VA_ARGS__), false)

/* Adds to a text, as far as there is room. */
void bench_append(char *text, size_t room, const char *format, ...) BENCH_PRINTF(3);

/* Zeroed. The program ends if there is no memory. */
void *bench_allocate(size_t count, size_t size);

/* Seconds on a monotonic clock. */
double bench_now(void);

uint64_t bench_hash(const char *text);

typedef struct {
    char text[24];
} BenchSizeText;

/* `64K`, as the options take it. */
BenchSizeText bench_size_text(size_t bytes);
