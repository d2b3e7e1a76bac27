/* The HPIO pattern: each rank moves `count` regions of `size` bytes in each of `calls` calls.
 * On a strided side, regions are `spacing` bytes apart, and in the file the ranks take turns. */
#ifndef HPIO_WORKLOAD_H
#define HPIO_WORKLOAD_H

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>

struct shape {
    int64_t size, count, spacing, calls;
    bool strided_memory, strided_file;
};

struct workload {
    struct shape shape;
    int rank, ranks;
    const char *path;
    MPI_Info info;
    bool sync;
    unsigned char *buffer;
    MPI_Datatype memory_type, file_type;
};

/* MPI's functions or their PMPI twins, so that one run can measure with and without a profiler. */
struct functions {
    __typeof__(MPI_File_open) *open;
    __typeof__(MPI_File_set_view) *set_view;
    __typeof__(MPI_File_write_at_all) *write;
    __typeof__(MPI_File_read_at_all) *read;
    __typeof__(MPI_File_sync) *sync;
    __typeof__(MPI_File_close) *close;
};

#define FUNCTIONS(prefix)                                                                          \
    {                                                                                              \
        prefix##_File_open, prefix##_File_set_view, prefix##_File_write_at_all,                    \
            prefix##_File_read_at_all, prefix##_File_sync, prefix##_File_close                     \
    }

/* Seconds, each the longest of any rank. Opening includes setting the view. */
struct times {
    double open, transfer, close, total;
};

/* Ends the job with status 1 and a message, unless `result` is MPI_SUCCESS. */
void check(int result, const char *action, const char *path);

struct workload workload_create(struct shape shape, const char *path, MPI_Info info, bool sync);
void workload_free(struct workload *workload);

/* Data depends on its offset in the file and on `salt`, so misplaced and stale bytes both show. */
void workload_fill(const struct workload *workload, int salt);
void workload_blank(const struct workload *workload);
/* Collective. It cannot empty a server's cache, or one that the file system keeps itself. */
void workload_evict(const struct workload *workload);
struct times workload_run(const struct workload *workload, const struct functions *use, bool write);

/* Collective: the number of wrong bytes on all ranks. */
int64_t workload_check_memory(const struct workload *workload, int salt);
int64_t workload_check_file(const struct workload *workload, int salt);

#endif
