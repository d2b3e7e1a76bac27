/* Where the ranks are, a clock that they share, and the file system under them. */
#ifndef IORIG_MACHINE_H
#define IORIG_MACHINE_H

#include <stdbool.h>
#include <sys/statvfs.h>

#include "aiori.h"

typedef struct {
    int tasks, nodes, tasks_on_first_node;
    bool in_blocks;     /* Ranks 0 and 1 share a node. */
    bool on_first_node; /* This rank is. */
} rank_layout;

/* Counts tasks and nodes, and sets every clock by rank 0's. */
rank_layout survey_machine(void);
double now(void);
ior_aiori_statfs_t usage_of(const struct statvfs *found);
/* The value of the line `FS`. */
const char *describe_file_system(const ior_aiori_statfs_t *usage);

#endif
