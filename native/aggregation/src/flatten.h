/* Turns MPI datatypes into layouts. */
#ifndef AGGREGATION_FLATTEN_H
#define AGGREGATION_FLATTEN_H

#include <mpi.h>

#include "layout.h"

/* The layout of `type`, to be released; NULL if the type is null, uncommitted or unusable. It is
 * worked out once and kept with the type. Errors on `comm` must return. */
struct layout *flatten(MPI_Datatype type, MPI_Comm comm);

#endif
