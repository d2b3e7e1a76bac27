/* Topology-aware two-phase collective I/O above any MPI. See docs/reference/aggregation.md.
 *
 * A program that uses MPI_File needs none of this: linking or preloading the library is enough.
 * Unless a function says otherwise it is collective, and returns the same value on every rank:
 * MPI_SUCCESS, an MPI error class, or IORIG_AGGREGATION_DECLINED. */
#ifndef IORIG_AGGREGATION_H
#define IORIG_AGGREGATION_H

#include <mpi.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Nothing was read or written: the caller should use MPI-IO instead. */
#define IORIG_AGGREGATION_DECLINED (-1)

typedef struct iorig_aggregation iorig_aggregation;

#pragma GCC visibility push(default)

/* The file must exist. `amode` and `info` are as for MPI_File_open. */
int iorig_aggregation_open(MPI_Comm comm, const char *path, int amode, MPI_Info info,
                           iorig_aggregation **file);

/* As MPI_File_set_view with the native representation. Every rank calls it; none waits. */
void iorig_aggregation_set_view(iorig_aggregation *file, MPI_Offset displacement,
                                MPI_Datatype etype, MPI_Datatype filetype);

/* As MPI_File_write_at_all and MPI_File_read_at_all: `offset` counts etypes of the view. */
int iorig_aggregation_write(iorig_aggregation *file, MPI_Offset offset, const void *buffer,
                            MPI_Count count, MPI_Datatype datatype);
int iorig_aggregation_read(iorig_aggregation *file, MPI_Offset offset, void *buffer,
                           MPI_Count count, MPI_Datatype datatype);

int iorig_aggregation_sync(iorig_aggregation *file);
int iorig_aggregation_close(iorig_aggregation *file);

/* Local: how many reads and writes this process has taken and passed on, over all files. */
void iorig_aggregation_counts(long long *taken, long long *passed_on);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif
#endif
