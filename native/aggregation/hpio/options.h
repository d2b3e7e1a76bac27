#ifndef HPIO_OPTIONS_H
#define HPIO_OPTIONS_H

#include "workload.h"

enum { MAX_HINTS = 64 };

enum action { RUN, SHOW_HELP, SHOW_VERSION, SHOW_LIBRARY, REFUSE };

struct options {
    enum action action;
    struct shape shape;
    int64_t repetitions;
    const char *path;
    bool sync, evict, keep, aggregate;
    const char *hints[MAX_HINTS]; /* KEY=VALUE */
    int hint_count;
    char complaint[256]; /* why the action is REFUSE */
};

extern const char usage[];

struct options options_parse(int count, char **arguments);
MPI_Info options_info(const struct options *options);

#endif
