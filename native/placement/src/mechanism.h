/* How targets are found and files put on them: Lustre, or the study's stand-in for it. */
#ifndef PLACEMENT_MECHANISM_H
#define PLACEMENT_MECHANISM_H

#include <sys/types.h>

#include "settings.h"

/* The arguments of the openat that is to create a file. */
typedef struct {
    int directory;
    const char *path;
    int flags;
    mode_t mode;
} creation;

typedef struct {
    const int *indices;
    int count;
    bool is_shared;
} layout;

typedef struct {
    /* Adds every target, with its server and network. */
    bool (*discover)(const settings *chosen, topology *map, problem *found);
    /* Marks the targets that are inactive or full. */
    bool (*survey)(const settings *chosen, topology *map, problem *found);
    /* Returns the descriptor, or -1 if the plain openat is still to be made. A problem, with
     * either, says that the file is not where it was wanted; no problem and -1, that there was
     * nothing to place, as when the file exists. */
    int (*create)(const settings *chosen, const creation *file, layout wanted, problem *found);
    /* Stores up to `capacity` indices and returns how many there are, or -1. */
    int (*read_back)(const settings *chosen, const char *path, int *indices, int capacity,
                     problem *found);
    bool can_stripe;
} mechanism;

extern const mechanism LUSTRE, DIRECTORIES;

static inline bool lacks_room(reserve least, double available, double total) {
    return available <= 0 || available < (double)least.bytes ||
           available < total * least.percent / 100;
}

#endif
