#include "file.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "flatten.h"

/* Where a file has no stripes: small enough to stay in a processor's cache. */
#define DEFAULT_STRIPE (256 * KIB)

static int64_t hash_of_host(void) {
    char name[256] = "";
    gethostname(name, sizeof name - 1);
    uint64_t hash = 0;
    for (const char *letter = name; *letter; letter++)
        hash = hash * 1000003 + (unsigned char)*letter;
    return (int64_t)(hash >> 1);
}

struct decisions {
    struct settings settings;
    struct situation situation;
};

static struct decisions decide(const iorig_aggregation *file, bool several_nodes) {
    struct settings settings = file->settings;
    struct stripes real = storage_stripes(&file->storage);
    int64_t stripe = settings.stripe_size ? settings.stripe_size : real.size;
    settings.stripe_size = stripe ? stripe : round_up(DEFAULT_STRIPE, file->storage.block_size);
    settings.stripe_count = settings.stripe_count ? settings.stripe_count : larger(real.count, 1);
    return (struct decisions){settings,
                              {several_nodes ? stripe : 0, settings.largest_gap, !several_nodes}};
}

/* Rank 0 decides for all, since a launcher may not pass the environment to other nodes. */
static void share_settings(iorig_aggregation *file, bool several_nodes) {
    struct decisions shared = file->rank == 0 ? decide(file, several_nodes) : (struct decisions){0};
    must(PMPI_Bcast(&shared, sizeof shared, MPI_BYTE, 0, file->comm), file->comm);
    shared.settings.node = file->settings.node;
    file->settings = shared.settings;
    file->situation = shared.situation;
    if (shared.settings.sole_writer)
        file->storage.largest_rewritten_gap = shared.settings.largest_gap;
    if (shared.settings.mode == MODE_OFF)
        file->standing = SWITCHED_OFF;
}

static void release(iorig_aggregation *file) {
    team_free(file->team);
    free(file->sieve);
    layout_release(file->view.layout);
    free(file->path);
    PMPI_Comm_free(&file->comm);
}

int file_open(MPI_Comm comm, const char *path, int amode, MPI_Info info, bool held_by_mpi,
              iorig_aggregation **opened) {
    iorig_aggregation file = {.amode = amode, .path = strdup(path)};
    must(PMPI_Comm_dup(comm, &file.comm), comm);
    PMPI_Comm_set_errhandler(file.comm, MPI_ERRORS_RETURN);
    PMPI_Comm_rank(file.comm, &file.rank);
    char complaint[320];
    bool valid = settings_read(&file.settings, info, complaint, sizeof complaint);
    bool usable = storage_find(&file.storage, path, !held_by_mpi) && !(amode & MPI_MODE_SEQUENTIAL);
    *opened = malloc(sizeof file);

    enum { FAILURE, STANDING, HOST, NODE, QUESTIONS };
    int64_t host = hash_of_host();
    int error = !valid ? MPI_ERR_INFO_VALUE : *opened && file.path ? MPI_SUCCESS : MPI_ERR_NO_MEM;
    struct tally answers[QUESTIONS] = {
        [FAILURE] = {.least = valid ? INT64_MAX : file.rank, .most = error},
        [STANDING] = {.most = usable ? TAKEN : UNSUPPORTED},
        [HOST] = {host, host, 0},
        [NODE] = {file.settings.node, file.settings.node, 0},
    };
    tally_up(answers, QUESTIONS, file.comm);
    if (answers[FAILURE].least == file.rank)
        fprintf(stderr, "iorig-aggregation: %s\n", complaint);
    if (error || answers[FAILURE].most) {
        storage_close(&file.storage);
        release(&file);
        free(*opened);
        *opened = NULL;
        return (int)answers[FAILURE].most;
    }
    file.standing = (enum outcome)answers[STANDING].most;
    share_settings(&file, answers[HOST].least != answers[HOST].most ||
                              answers[NODE].least != answers[NODE].most);
    iorig_aggregation_set_view(&file, 0, MPI_BYTE, MPI_BYTE);
    **opened = file;
    return MPI_SUCCESS;
}

int iorig_aggregation_open(MPI_Comm comm, const char *path, int amode, MPI_Info info,
                           iorig_aggregation **opened) {
    return file_open(comm, path, amode, info, false, opened);
}

void iorig_aggregation_set_view(iorig_aggregation *file, MPI_Offset displacement,
                                MPI_Datatype etype, MPI_Datatype filetype) {
    if (file->standing != TAKEN)
        return;
    MPI_Count etype_size = 0;
    if (etype != MPI_DATATYPE_NULL)
        PMPI_Type_size_x(etype, &etype_size);
    layout_release(file->view.layout);
    file->view = (struct view){flatten(filetype, file->comm), displacement, etype_size};
    memset(file->pauses, 0, sizeof file->pauses);
}

int iorig_aggregation_sync(iorig_aggregation *file) {
    return file->team ? agree_on_error(storage_sync(&file->storage), file->comm) : MPI_SUCCESS;
}

static void print_summary(const iorig_aggregation *file) {
    char reasons[OUTCOMES * 48] = "", team[200] = "";
    long long passed_on = 0;
    size_t used = 0;
    for (int outcome = TAKEN + 1; outcome < OUTCOMES; outcome++) {
        if (file->outcomes[outcome])
            used += (size_t)snprintf(reasons + used, sizeof reasons - used, "%s%s: %lld",
                                     used ? ", " : " (", outcome_name((enum outcome)outcome),
                                     file->outcomes[outcome]);
        passed_on += file->outcomes[outcome];
    }
    if (file->team)
        snprintf(team, sizeof team,
                 "; aggregators %d, nodes %d, order %s, stripe_size %" PRId64 ", stripe_count %d",
                 file->team->domains.aggregators, file->team->nodes,
                 order_name(file->settings.order), file->team->domains.stripe,
                 file->team->domains.targets);
    if (file->sieve)
        strcat(team, "; direct reads");
    if (file->settings.sole_writer)
        strcat(team, "; sole writer");
    fprintf(stderr, "iorig-aggregation: %s: took %lld, passed on %lld%s%s%s\n", file->path,
            file->outcomes[TAKEN], passed_on, reasons, used ? ")" : "", team);
}

int iorig_aggregation_close(iorig_aggregation *file) {
    if (file->settings.summary && file->rank == 0)
        print_summary(file);
    int error = storage_close(&file->storage);
    error = file->team ? agree_on_error(error, file->comm) : MPI_SUCCESS;
    release(file);
    free(file);
    return error;
}
