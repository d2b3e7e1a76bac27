/* Balanced placement of a parallel job's files on storage targets. See docs/reference/placement.md.
 *
 * No call communicates: ranks with the same settings reach the same plan on their own. A handle
 * is for one thread at a time. */
#ifndef IORIG_PLACEMENT_H
#define IORIG_PLACEMENT_H

#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

typedef struct iorig_placement iorig_placement;

/* For files on the file system of `directory`. Settings start as the environment has them.
 * With `ranks` 0, rank and ranks are the launcher's. Returns NULL only if memory is short. */
iorig_placement *iorig_placement_new(const char *directory, int rank, int ranks);

void iorig_placement_free(iorig_placement *placement);

/* Changes a setting. Returns 0, or -1 and changes nothing. */
int iorig_placement_set(iorig_placement *placement, const char *name, const char *value);

/* Why the last call failed or did not place its file; otherwise NULL. */
const char *iorig_placement_error(const iorig_placement *placement);

/* As open(2) with O_CREAT, for a file of this rank's own. The ranks' first files are balanced
 * against each other, then their second files, and so on. A file that exists is just opened, and
 * one that cannot be placed is created as it would be without this library. */
int iorig_placement_open(iorig_placement *placement, const char *path, int flags, mode_t mode);

/* The same for a file that `sharers` ranks will write, which gets a list of targets. Any or all
 * of them may call it. For MPI-IO, call it on one and close the file before MPI_File_open. */
int iorig_placement_open_shared(iorig_placement *placement, const char *path, int flags,
                                mode_t mode, int sharers);

/* The same as unlink(2). */
int iorig_placement_remove(iorig_placement *placement, const char *path);

/* The next three store up to `capacity` target indices and return how many there are, or -1. */

/* Where a file is, in stripe order. */
int iorig_placement_read_back(iorig_placement *placement, const char *path, int *targets,
                              int capacity);

/* Where each rank's file number `phase`, from 0, would go: stripe_count indices for each rank. */
int iorig_placement_plan(iorig_placement *placement, int phase, int *targets, int capacity);

/* Where iorig_placement_open_shared would put a file. */
int iorig_placement_plan_shared(iorig_placement *placement, const char *path, int sharers,
                                int *targets, int capacity);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
