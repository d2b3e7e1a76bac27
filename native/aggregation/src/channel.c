#include "channel.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "tally.h"

struct channel {
    MPI_Comm comm;
    atomic_int holders; /* of its parent and a file */
};

static int key;

void channel_release(struct channel *channel) {
    if (atomic_fetch_sub(&channel->holders, 1) > 1)
        return;
    int finalized;
    PMPI_Finalized(&finalized);
    if (!finalized)
        PMPI_Comm_free(&channel->comm);
    free(channel);
}

static int on_parent_freed(MPI_Comm parent, int unused, void *channel, void *state) {
    (void)parent, (void)unused, (void)state;
    channel_release(channel);
    return MPI_SUCCESS;
}

static void create_key(void) {
    PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_parent_freed, &key, NULL);
}

static struct channel *kept_by(MPI_Comm parent) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_key);
    struct channel *channel;
    int found;
    must(PMPI_Comm_get_attr(parent, key, &channel, &found), parent);
    return found ? channel : NULL;
}

bool channel_is_free(MPI_Comm parent) {
    struct channel *kept = kept_by(parent);
    return kept && kept->holders == 1;
}

struct channel *channel_take(MPI_Comm parent, bool free_on_all_ranks, MPI_Comm *comm) {
    struct channel *kept = kept_by(parent), *channel = kept;
    if (!free_on_all_ranks) {
        channel = malloc(sizeof *channel);
        must(channel ? PMPI_Comm_dup(parent, &channel->comm) : MPI_ERR_NO_MEM, parent);
        PMPI_Comm_set_errhandler(channel->comm, MPI_ERRORS_RETURN);
        atomic_init(&channel->holders, !kept);
        if (!kept)
            must(PMPI_Comm_set_attr(parent, key, channel), parent);
    }
    channel->holders++;
    *comm = channel->comm;
    return channel;
}
