#include "common.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

void bench_say(const char *format, ...)
{
    char text[4096];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args); // NOLINT(clang-analyzer-valist.Uninitialized): started just above
    va_end(args);
    fprintf(stderr, "collsim-bench: %s\n", text);
}

void bench_append(char *text, size_t room, const char *format, ...)
{
    size_t used = strlen(text);
    va_list args;
    va_start(args, format);
    vsnprintf(text + used, room - used, format, args); // NOLINT(clang-analyzer-valist.Uninitialized): as above
    va_end(args);
}

void *bench_allocate(size_t count, size_t size)
{
    void *memory = calloc(BENCH_MAX(count, 1), size);
    if (!memory) {
        bench_say("the host is out of memory");
        _exit(BENCH_FAILED);
    }
    return memory;
}

double bench_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* FNV-1a. */
uint64_t bench_hash(const char *text)
{
    uint64_t hash = 0xcbf29ce484222325U;
    for (; *text; text++)
        hash = (hash ^ (unsigned char)*text) * 0x100000001b3U;
    return hash;
}

BenchSizeText bench_size_text(size_t bytes)
{
    static const char *const units[] = {"", "K", "M", "G"};
    int unit = 0;
    for (; unit < 3 && bytes && bytes % 1024 == 0; unit++)
        bytes /= 1024;
    BenchSizeText size;
    snprintf(size.text, sizeof size.text, "%zu%s", bytes, units[unit]);
    return size;
}
