#include "id_file.h"

#include <dirent.h>
#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static const char magic[16] = "collsim-bench id";

/* Both kinds of file are this, and then tokens: the rank's own, or one for every rank. */
typedef struct {
    char magic[sizeof magic];
    ncclUniqueId id;
} Head;

typedef struct {
    char text[BENCH_PATH_ROOM + 32];
} Path;

static Path path_of(const char *path, int rank)
{
    Path name;
    snprintf(name.text, sizeof name.text, "%s.%d", path, rank);
    return name;
}

static bool read_token(const char *path, int index, Head *head, uint64_t *token)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        return false;
    bool found = fread(head, sizeof *head, 1, file) == 1 && !memcmp(head->magic, magic, sizeof magic) &&
                 !fseek(file, index * (long)sizeof *token, SEEK_CUR) && fread(token, sizeof *token, 1, file) == 1;
    fclose(file);
    return found;
}

static bool may_replace(const char *path)
{
    Head head;
    uint64_t token = 0;
    struct stat status;
    return stat(path, &status) || (S_ISREG(status.st_mode) && read_token(path, 0, &head, &token)) ||
           bench_complain("%s is in the way of NCCL's id; name another file with --id-file", path);
}

/* Readers see the whole file or none of it. Only its owner can read it. */
static bool publish(const char *path, const ncclUniqueId *id, const uint64_t *tokens, int count)
{
    Head head = {.id = *id};
    memcpy(head.magic, magic, sizeof magic);
    char draft[sizeof(Path) + 8];
    snprintf(draft, sizeof draft, "%s-XXXXXX", path);
    int file = mkstemp(draft);
    if (file < 0)
        return bench_complain("cannot write %s: %s", path, strerror(errno));
    size_t bytes = count * sizeof *tokens;
    errno = ENOSPC; /* what a short write means */
    bool written =
        write(file, &head, sizeof head) == (ssize_t)sizeof head && write(file, tokens, bytes) == (ssize_t)bytes;
    if (!close(file) && written && !rename(draft, path))
        return true;
    bench_say("cannot write %s: %s", path, strerror(errno));
    unlink(draft);
    return false;
}

/* Opening the folder makes an NFS client check what it has cached of it, such as that a file does not exist. */
static void pause_and_refresh(const char *path)
{
    nanosleep(&(struct timespec){.tv_nsec = 50000000}, NULL);
    Path copy;
    snprintf(copy.text, sizeof copy.text, "%s", path);
    DIR *folder = opendir(dirname(copy.text));
    if (folder)
        closedir(folder);
}

static void name_missing(const char *path, const bool *served, int ranks, double timeout_s)
{
    char list[128] = "";
    int missing = 0;
    for (int rank = 1; rank < ranks; rank++)
        if (!served[rank] && ++missing <= 8)
            bench_append(list, sizeof list, " %d", rank);
    bench_say("timed out after %g s: %d of %d ranks did not take NCCL's id from %s (rank%s%s%s). Did they start, and "
              "do all nodes share that folder?",
              timeout_s, missing, ranks, path, missing > 1 ? "s" : "", list, missing > 8 ? " ..." : "");
}

bool bench_id_file_serve(const char *path, int ranks, double timeout_s, const ncclUniqueId *id)
{
    if (!may_replace(path))
        return false;
    uint64_t *tokens = bench_allocate(ranks, sizeof *tokens);
    bool *served = bench_allocate(ranks, sizeof *served), writable = publish(path, id, tokens, ranks);
    int waiting = ranks - 1;
    for (double deadline = bench_now() + timeout_s; writable && waiting && bench_now() < deadline;) {
        pause_and_refresh(path);
        bool changed = false;
        for (int rank = 1; rank < ranks; rank++) {
            if (served[rank])
                continue;
            Head head;
            Path request = path_of(path, rank);
            uint64_t token = 0;
            if (read_token(request.text, 0, &head, &token)) {
                changed |= token != tokens[rank];
                tokens[rank] = token;
            } else if (tokens[rank] && access(request.text, F_OK) && errno == ENOENT) {
                served[rank] = true;
                waiting--;
            }
        }
        writable = !changed || publish(path, id, tokens, ranks);
    }
    if (writable && waiting)
        name_missing(path, served, ranks, timeout_s);
    unlink(path);
    free(tokens);
    free(served);
    return !waiting;
}

bool bench_id_file_ask(const char *path, int rank, double timeout_s, ncclUniqueId *id)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    uint64_t token = ((uint64_t)getpid() << 42 ^ ((uint64_t)now.tv_sec * 1000000000 + now.tv_nsec)) | 1, answer = 0;
    Path request = path_of(path, rank);
    if (!may_replace(request.text) || !publish(request.text, &(ncclUniqueId){{0}}, &token, 1))
        return false;
    Head head;
    bool found = false;
    for (double deadline = bench_now() + timeout_s; !found && bench_now() < deadline;) {
        pause_and_refresh(path);
        found = read_token(path, rank, &head, &answer) && answer == token;
    }
    unlink(request.text);
    if (!found)
        return bench_complain("rank %d timed out after %g s waiting for NCCL's id in %s. Did rank 0 start, and do all "
                              "nodes share that folder?",
                              rank, timeout_s, path);
    *id = head.id;
    return true;
}
