/* Joins policy and mechanism. The API, the preloaded form and the command all go through it. */
#ifndef PLACEMENT_PLACER_H
#define PLACEMENT_PLACER_H

#include <time.h>

#include "iorig_placement.h"
#include "job.h"
#include "mechanism.h"

struct iorig_placement {
    settings chosen;
    problem environment; /* What is wrong with a variable. Nothing is placed then. */
    problem last;
    /* What placer_load found, and when. */
    topology map;
    job members;
    balancer *state;
    problem unusable;
    time_t loaded_at;
    bool is_loaded, loaded_as_member;
    /* The files created so far, which is the number of the next one's phase. */
    uint64_t own_files, shared_files;
    int targets[MAX_STRIPES], target_count; /* Of the last file. */
};

/* Whose a file is. */
typedef struct {
    int sharers;         /* 0 for a rank's own file. */
    int slot;            /* An own file takes this rank's turn; NONE for the caller's. */
    const char *by_name; /* Set if any sharer may create it, so that the rank must not matter. */
    pid_t process;       /* Set if other processes may have the same rank, as in a script. */
} claim;

/* Set while this thread is inside the library, whose own calls are not to be intercepted. */
extern _Thread_local bool inside_library __attribute__((tls_model("initial-exec")));

const mechanism *placer_mechanism(const iorig_placement *self);

/* Finds the topology and its state. */
bool placer_load_topology(iorig_placement *self);

/* Counting needs only the targets. Placing needs their servers too. */
bool placer_knows_servers(iorig_placement *self);

/* The topology and the job, unless they are fresh. */
bool placer_load(iorig_placement *self, bool as_member);

void placer_unload(iorig_placement *self);

/* Stores up to `capacity` indices of the files of the first `ranks`, and leaves the last one's in
 * `targets`. Returns how many there are, or -1. */
int placer_plan_own(iorig_placement *self, uint64_t phase, int ranks, int *all, int capacity);

/* Leaves the answer in `targets`. */
bool placer_plan_shared(iorig_placement *self, claim whose);

/* Returns as mechanism.create does, with the problem in `last`. */
int placer_create(iorig_placement *self, const creation *file, claim whose);

#endif
