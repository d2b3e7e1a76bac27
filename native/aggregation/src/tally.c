#include "tally.h"

#include <pthread.h>
#include <stdio.h>

#include "arithmetic.h"

static MPI_Datatype tally_type;
static MPI_Op tally_operation;

static void combine(void *theirs, void *ours, int *count, MPI_Datatype *type) {
    const struct tally *from = theirs;
    struct tally *into = ours;
    (void)type;
    for (int i = 0; i < *count; i++) {
        into[i].least = smaller(into[i].least, from[i].least);
        into[i].most = larger(into[i].most, from[i].most);
        if (__builtin_add_overflow(into[i].sum, from[i].sum, &into[i].sum))
            into[i].sum = INT64_MAX;
    }
}

static int free_operation(MPI_Comm comm, int key, void *value, void *state) {
    (void)comm, (void)key, (void)value, (void)state;
    PMPI_Op_free(&tally_operation);
    return PMPI_Type_free(&tally_type);
}

static void create_operation(void) {
    PMPI_Type_contiguous(3, MPI_INT64_T, &tally_type);
    PMPI_Type_commit(&tally_type);
    PMPI_Op_create(combine, 1, &tally_operation);
    /* MPI_Finalize starts by deleting the attributes of MPI_COMM_SELF. */
    int key;
    PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, free_operation, &key, NULL);
    PMPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    PMPI_Comm_free_keyval(&key);
}

void tally_up(struct tally *tallies, int count, MPI_Comm comm) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_operation);
    must(PMPI_Allreduce(MPI_IN_PLACE, tallies, count, tally_type, tally_operation, comm), comm);
}

int agree_on_error(int error, MPI_Comm comm) {
    must(PMPI_Allreduce(MPI_IN_PLACE, &error, 1, MPI_INT, MPI_MAX, comm), comm);
    return error;
}

void must(int result, MPI_Comm comm) {
    if (result == MPI_SUCCESS)
        return;
    char text[MPI_MAX_ERROR_STRING];
    int length;
    PMPI_Error_string(result, text, &length);
    fprintf(stderr, "iorig-aggregation: communication failed: %s\n", text);
    PMPI_Abort(comm, 1);
}
