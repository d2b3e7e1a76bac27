/* An open file, and what the profiling layer needs beyond the public interface. */
#ifndef AGGREGATION_FILE_H
#define AGGREGATION_FILE_H

#include "channel.h"
#include "choice.h"
#include "iorig_aggregation.h"
#include "team.h"

struct view {
    struct layout *layout; /* NULL if unusable */
    int64_t displacement, etype_size;
    bool clustered[2]; /* by direction */
};

struct iorig_aggregation {
    struct channel *channel;
    MPI_Comm comm;
    int rank, ranks, amode;
    char *path;
    int64_t key;
    struct settings settings; /* rank 0's, with the stripes filled in */
    struct situation situation;
    struct storage storage;
    struct view view;
    struct team *team;   /* once a call is taken in two phases */
    char *direct_buffer; /* once a call is taken directly */
    bool went_directly[2];
    enum outcome standing;  /* TAKEN, or why every call is passed on */
    int64_t missed_regions; /* in calls passed on only for want of a team */

    /* A vote costs a reduction, too much for a stream of small calls. After each call that is not
     * worth taking, a growing number of the next ones in that direction go the same way unasked. */
    struct pause {
        int length, left;
        enum outcome outcome;
    } pauses[2];

    long long outcomes[OUTCOMES];
};

struct transfer {
    enum direction direction;
    MPI_Offset offset;
    const void *buffer;
    MPI_Count count;
    MPI_Datatype datatype;
    bool unsupported; /* for a reason that the caller knows */
    int64_t pointer_nanoseconds;
    int64_t bytes; /* set when the call is taken */
};

/* As iorig_aggregation_open. A file that MPI holds open costs no descriptor until a call is taken.
 */
int file_open(MPI_Comm comm, const char *path, int amode, MPI_Info info, bool held_by_mpi,
              iorig_aggregation **opened);

/* True, on all ranks alike and without communication, if the call is passed on before any vote. */
bool file_passes_unasked(iorig_aggregation *file, enum direction direction);

/* Collective: votes, and reads or writes if the vote allows. */
int file_transfer(iorig_aggregation *file, struct transfer *transfer);

#endif
