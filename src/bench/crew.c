#include "crew.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* The time that threads get to notice a time-out themselves, and to abort their communicators after a failure. */
#define MOST_GRACE_S 10.0

typedef struct {
    BenchCrew *crew;
    pthread_t thread;
    char doing[512];
    double reported;
    bool meeting, gone;
} Member;

struct BenchCrew {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    void (*work)(BenchCrew *crew, int member, void *data);
    void *data;
    Member *members;
    int size, met, gone;
    unsigned meetings;
    atomic_int status;
    double failed_at;
};

void bench_crew_report(BenchCrew *crew, int member, const char *doing)
{
    pthread_mutex_lock(&crew->lock);
    crew->members[member].reported = bench_now();
    if (doing)
        snprintf(crew->members[member].doing, sizeof crew->members[member].doing, "%s", doing);
    pthread_mutex_unlock(&crew->lock);
}

bool bench_crew_has_failed(BenchCrew *crew)
{
    return crew->status != BENCH_DONE;
}

bool bench_crew_meet(BenchCrew *crew, int member)
{
    pthread_mutex_lock(&crew->lock);
    unsigned meeting = crew->meetings;
    if (++crew->met == crew->size) {
        crew->met = 0;
        crew->meetings++;
        pthread_cond_broadcast(&crew->changed);
    }
    crew->members[member].meeting = true;
    while (meeting == crew->meetings && !bench_crew_has_failed(crew))
        pthread_cond_wait(&crew->changed, &crew->lock);
    crew->members[member].meeting = false;
    crew->members[member].reported = bench_now();
    pthread_mutex_unlock(&crew->lock);
    return !bench_crew_has_failed(crew);
}

static void fail_locked(BenchCrew *crew, int member, BenchStatus status, const char *message)
{
    if (bench_crew_has_failed(crew))
        return;
    if (message)
        bench_say("%s: %s", crew->members[member].doing, message);
    crew->status = status;
    crew->failed_at = bench_now();
    pthread_cond_broadcast(&crew->changed);
}

void bench_crew_fail(BenchCrew *crew, int member, BenchStatus status, const char *message)
{
    pthread_mutex_lock(&crew->lock);
    fail_locked(crew, member, status, message);
    pthread_mutex_unlock(&crew->lock);
}

static void sign_off(BenchCrew *crew, int member)
{
    pthread_mutex_lock(&crew->lock);
    crew->members[member].gone = true;
    crew->gone++;
    pthread_mutex_unlock(&crew->lock);
}

void bench_crew_leave(BenchCrew *crew, int member)
{
    sign_off(crew, member);
    pthread_exit(NULL);
}

static void *run_member(void *data)
{
    BenchCrew *crew = ((Member *)data)->crew;
    int member = (int)((Member *)data - crew->members);
    crew->work(crew, member, crew->data);
    sign_off(crew, member);
    return NULL;
}

/* Returns whether there is more to wait for. A thread that waits for its fellows is not the one at fault. */
static bool watch(BenchCrew *crew, double timeout_s)
{
    double grace = BENCH_MIN(timeout_s, MOST_GRACE_S);
    pthread_mutex_lock(&crew->lock);
    for (int i = 0; i < crew->size; i++) {
        const Member *member = &crew->members[i];
        if (member->gone || member->meeting || bench_now() < member->reported + timeout_s + grace)
            continue;
        char message[256];
        snprintf(message, sizeof message,
                 "timed out after %g s in a call that does not return. A peer may have failed; "
                 "NCCL_DEBUG=INFO shows more. The same command resumes.",
                 timeout_s);
        fail_locked(crew, i, BENCH_FAILED, message);
    }
    bool more = crew->gone < crew->size && !(bench_crew_has_failed(crew) && bench_now() > crew->failed_at + grace);
    pthread_mutex_unlock(&crew->lock);
    return more;
}

void bench_crew_run(int size, double timeout_s, void (*work)(BenchCrew *crew, int member, void *data), void *data)
{
    BenchCrew crew = {
        PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, work, data, bench_allocate(size, sizeof(Member)), size};
    for (int i = 0; i < size; i++) {
        crew.members[i] = (Member){.crew = &crew, .doing = "starting", .reported = bench_now()};
        int error = pthread_create(&crew.members[i].thread, NULL, run_member, &crew.members[i]);
        if (error) {
            bench_say("cannot start a thread: %s", strerror(error));
            _exit(BENCH_FAILED);
        }
    }
    while (watch(&crew, timeout_s))
        nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
    if (bench_crew_has_failed(&crew))
        _exit(crew.status);
    for (int i = 0; i < size; i++)
        pthread_join(crew.members[i].thread, NULL);
    free(crew.members);
}
