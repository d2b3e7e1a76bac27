/* The arguments that a datatype was constructed with. */
#ifndef AGGREGATION_CONTENTS_H
#define AGGREGATION_CONTENTS_H

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>

struct contents {
    int combiner;
    int64_t *numbers; /* counts, addresses and flags, in the order of the constructor's arguments */
    MPI_Datatype *types;
    int64_t type_count;
};

bool is_predefined(MPI_Datatype type);

/* For a type that is not predefined. False when memory runs out. */
bool contents_get(MPI_Datatype type, struct contents *contents);
void contents_free(struct contents *contents);

#endif
