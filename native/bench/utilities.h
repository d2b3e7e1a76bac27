/* The globals that IOR 3.3 offers its backends. */
#ifndef IORIG_UTILITIES_H
#define IORIG_UTILITIES_H

#include <mpi.h>

extern int rank;
/* Added to the rank when a task reads what another wrote. */
extern int rankOffset;
extern MPI_Comm testComm;

#endif
