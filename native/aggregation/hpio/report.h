/* The results, in the text layout of IOR 3.3. Only rank 0 calls these. */
#ifndef HPIO_REPORT_H
#define HPIO_REPORT_H

#include "options.h"

struct job {
    const struct options *options;
    int ranks, nodes, ranks_on_first_node;
    const char *layout; /* of the ranks over the nodes */
};

/* The total times of one kind of access. */
struct series {
    const char *access;
    int count;
    double shortest, longest, seconds, rate, rate_squared; /* the last three are sums */
};

void report_start(const struct job *job, char **arguments);
void report_phase(const struct job *job, struct series *series, struct times times);
void report_end(const struct job *job, const struct series *writes, const struct series *reads);

#endif
