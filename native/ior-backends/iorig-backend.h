/* What our backends share. Header-only C99, so that it drops into IOR's src/ as it is. */
#ifndef IORIG_BACKEND_H
#define IORIG_BACKEND_H

#include <errno.h>
#include <mpi.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "aiori.h"
#include "utilities.h"

#define IORIG_PRINTF(text, first) __attribute__((format(printf, text, first)))

/* One write per line, so that the messages of several ranks do not interleave. */
IORIG_PRINTF(2, 0)
static inline void iorig_complain(bool name_rank, const char *format, va_list arguments) {
    char message[8192];
    vsnprintf(message, sizeof message, format, arguments);
    fflush(stdout);
    if (name_rank)
        fprintf(stderr, "ior ERROR: rank %d: %s\n", rank, message);
    else
        fprintf(stderr, "ior ERROR: %s\n", message);
}

/* Ends the whole job, from any one rank. */
IORIG_PRINTF(1, 2)
__attribute__((noreturn)) static inline void iorig_fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    iorig_complain(true, format, arguments);
    va_end(arguments);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    exit(EXIT_FAILURE);
}

__attribute__((noreturn)) static inline void iorig_fail_call(const char *call, const char *path,
                                                             int error) {
    iorig_fail("%s(\"%s\") failed, errno %d, %s", call, path, error, strerror(error));
}

/* Says once why the parameters are invalid, and returns false. Every rank must call it: the
 * barrier keeps IOR from aborting the job before rank 0 has spoken. */
IORIG_PRINTF(1, 2) static inline bool iorig_refuse(const char *format, ...) {
    if (rank == 0) {
        va_list arguments;
        va_start(arguments, format);
        iorig_complain(false, format, arguments);
        va_end(arguments);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    return false;
}

/* Takes this rank's `problem` in loading something, or NULL. A file may be missing on some nodes
 * only, so the first rank that failed speaks for all. */
static inline bool iorig_loaded_on_every_rank(const char *what, const char *problem) {
    int first_failed = problem ? rank : INT32_MAX;
    char reason[1024];
    snprintf(reason, sizeof reason, "%s", problem ? problem : "");
    MPI_Allreduce(MPI_IN_PLACE, &first_failed, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    if (first_failed == INT32_MAX)
        return true;
    MPI_Bcast(reason, sizeof reason, MPI_CHAR, first_failed, MPI_COMM_WORLD);
    return iorig_refuse("rank %d: cannot load %s: %s", first_failed, what, reason);
}

/* Switches off a flag that can have no effect, in the words IOR uses for that. */
static inline void iorig_reset(int *flag, const char *reason) {
    if (*flag && rank == 0) {
        printf("ior WARNING: %s.  Using value of 0.\n", reason);
        fflush(stdout);
    }
    *flag = 0;
}

/* Zeroed memory. Options are allocated before MPI starts, so a failure cannot call MPI_Abort. */
static inline void *iorig_allocate(size_t bytes) {
    void *memory = calloc(1, bytes);
    if (memory == NULL) {
        fprintf(stderr, "ior ERROR: rank %d: no memory for %zu bytes\n", rank, bytes);
        exit(EXIT_FAILURE);
    }
    return memory;
}

static inline void *iorig_copy(const void *original, size_t bytes) {
    return memcpy(iorig_allocate(bytes), original, bytes);
}

/* The system calls of IOR's POSIX transfer: one lseek, then read or write until all is moved.
 * Returns the bytes moved, which are fewer only at the end of the file, or minus errno. */
static inline int64_t iorig_transfer(bool writing, int descriptor, char *bytes, int64_t length,
                                     int64_t position) {
    if (lseek(descriptor, position, SEEK_SET) < 0)
        return -errno;
    int64_t moved = 0;
    while (moved < length) {
        size_t rest = (size_t)(length - moved);
        ssize_t count = writing ? write(descriptor, bytes + moved, rest)
                                : read(descriptor, bytes + moved, rest);
        if (count > 0)
            moved += count;
        else if (count == 0)
            break;
        else if (errno != EINTR)
            return -errno;
    }
    return moved;
}

static inline void iorig_fsync(int descriptor, const char *path) {
    if (fsync(descriptor) != 0)
        iorig_fail_call("fsync", path, errno);
}

/* Takes the result of iorig_transfer: fails unless the transfer is whole, then honours -Y. */
static inline void iorig_conclude_transfer(bool writing, int descriptor, const char *path,
                                           int64_t result, IOR_offset_t length,
                                           const IOR_param_t *params) {
    const char *call = writing ? "write" : "read";
    if (result < 0)
        iorig_fail("%s(\"%s\") of %lld bytes at offset %lld failed, errno %d, %s", call, path,
                   length, params->offset, (int)-result, strerror((int)-result));
    if (result != length)
        iorig_fail("%s(\"%s\") met the end of the file after %lld of %lld bytes at offset %lld",
                   call, path, (long long)result, length, params->offset);
    if (writing && params->fsyncPerWrite)
        iorig_fsync(descriptor, path);
}

#endif
