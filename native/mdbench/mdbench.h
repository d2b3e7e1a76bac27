/* What the parts of iorig-mdbench offer each other. */
#ifndef IORIG_MDBENCH_H
#define IORIG_MDBENCH_H

#include "arguments.h"
#include "iorig-backend.h"
#include "machine.h"
#include "stonewall.h"

/* The rows of the table. The first four work on files, and run in this order. */
enum { CREATE, STAT, READ_BACK, REMOVE, TREE_CREATE, TREE_REMOVE, ROWS };

/* settings.c */

typedef struct {
    char *directory, *status_file;
    long long files; /* For each task. */
    long long write_bytes, read_bytes;
    int runs[REMOVE + 1];
    int only_files, directory_per_task, sync_each_file, sync_each_phase, print_times;
    int shift; /* In ranks, once the settings are read. */
    int time_limit;
    rank_layout layout;
} settings;

void print_help(void);
/* Returns false on every rank, after saying why. */
bool read_settings(settings *chosen, int argc, char **argv);

/* phases.c */

typedef struct {
    double items[ROWS], seconds[ROWS]; /* Zero for a phase that did not run. */
    stonewall at_limit;
} results;

results run_phases(const settings *chosen);

/* output.c, for rank 0 */

void print_header(const settings *chosen, const bool *on_first_node, int argc, char **argv);
void print_wear_out(const settings *chosen, const stonewall *reached);
void print_summary(const settings *chosen, const results *measured);

#endif
