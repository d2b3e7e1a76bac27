#include "file.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "flatten.h"

/* Rank 0 decides for all, since a launcher may not pass the environment to other nodes. */
union decisions {
    struct {
        struct settings settings;
        int64_t block_size, key;
    };
    int64_t numbers[sizeof(struct settings) / sizeof(int64_t) + 2];
};

static union decisions decide(const iorig_aggregation *file) {
    struct settings settings = file->settings;
    struct stripes real = storage_stripes(&file->storage);
    settings.stripe_size = settings.stripe_size ? settings.stripe_size : real.size;
    settings.stripe_count = settings.stripe_count ? settings.stripe_count : real.count;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    int64_t key = node_identity(getpid()) ^ (now.tv_sec * 1000000000 + now.tv_nsec);
    return (union decisions){{settings, file->storage.block_size, key}};
}

static void adopt(iorig_aggregation *file, union decisions decided, bool one_node) {
    int64_t stripe = decided.settings.stripe_size;
    if (!stripe)
        decided.settings.stripe_size =
            round_up(default_stripe(file->ranks, one_node), decided.block_size);
    decided.settings.node = file->settings.node;
    file->settings = decided.settings;
    file->key = decided.key;
    file->situation =
        (struct situation){one_node ? 0 : stripe, file->settings.largest_gap, one_node};
    if (file->settings.sole_writer)
        file->storage.largest_rewritten_gap = file->settings.largest_gap;
    if (file->settings.mode == MODE_OFF)
        file->standing = SWITCHED_OFF;
}

static void release(iorig_aggregation *file) {
    team_free(file->team);
    free(file->direct_buffer);
    layout_release(file->view.layout);
    free(file->path);
}

int file_open(MPI_Comm comm, const char *path, int amode, MPI_Info info, bool held_by_mpi,
              iorig_aggregation **opened) {
    iorig_aggregation file = {.amode = amode, .path = strdup(path)};
    PMPI_Comm_rank(comm, &file.rank);
    PMPI_Comm_size(comm, &file.ranks);
    char complaint[320];
    bool valid = settings_read(&file.settings, info, complaint, sizeof complaint);
    bool usable = storage_find(&file.storage, path, !held_by_mpi) && !(amode & MPI_MODE_SEQUENTIAL);
    *opened = malloc(sizeof file);

    union decisions decided = file.rank == 0 ? decide(&file) : (union decisions){0};
    enum {
        DECISIONS = sizeof decided / sizeof(int64_t),
        FAILURE = DECISIONS,
        STANDING,
        NODE,
        BUSY,
        QUESTIONS
    };
    int64_t node = node_identity(file.settings.node);
    int error = !valid ? MPI_ERR_INFO_VALUE : *opened && file.path ? MPI_SUCCESS : MPI_ERR_NO_MEM;
    struct tally answers[QUESTIONS] = {
        [FAILURE] = {.least = valid ? INT64_MAX : file.rank, .most = error},
        [STANDING] = {.most = usable ? TAKEN : UNSUPPORTED},
        [NODE] = {node, node, 0},
        [BUSY] = {.most = !channel_is_free(comm)},
    };
    for (int i = 0; i < DECISIONS; i++)
        answers[i].sum = decided.numbers[i];
    tally_up(answers, QUESTIONS, comm);
    if (answers[FAILURE].least == file.rank)
        fprintf(stderr, "iorig-aggregation: %s\n", complaint);
    if (error || answers[FAILURE].most) {
        storage_close(&file.storage);
        release(&file);
        free(*opened);
        *opened = NULL;
        return (int)answers[FAILURE].most;
    }
    file.channel = channel_take(comm, !answers[BUSY].most, &file.comm);
    file.standing = (enum outcome)answers[STANDING].most;
    for (int i = 0; i < DECISIONS; i++)
        decided.numbers[i] = answers[i].sum;
    adopt(&file, decided, answers[NODE].least == answers[NODE].most);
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
    struct layout *layout = flatten(filetype, file->comm);
    file->view =
        (struct view){.layout = layout, .displacement = displacement, .etype_size = etype_size};
    find_clusters(layout, file->ranks, file->view.clustered);
    memset(file->pauses, 0, sizeof file->pauses);
}

/* The same on all ranks. */
static bool may_have_written(const iorig_aggregation *file) {
    return !(file->amode & MPI_MODE_RDONLY) && file->outcomes[TAKEN];
}

int iorig_aggregation_sync(iorig_aggregation *file) {
    return may_have_written(file) ? agree_on_error(storage_sync(&file->storage), file->comm)
                                  : MPI_SUCCESS;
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
                 "; aggregators %d%s, nodes %d, order %s, stripe_size %" PRId64 ", stripe_count %d",
                 file->team->domains.aggregators,
                 file->settings.placement == PLACEMENT_PACKED ? " packed" : "", file->team->nodes,
                 order_name(file->settings.order), file->team->domains.stripe,
                 file->team->domains.targets);
    if (file->went_directly[READING])
        strcat(team, "; direct reads");
    if (file->went_directly[WRITING])
        strcat(team, "; direct writes");
    if (file->settings.sole_writer)
        strcat(team, "; sole writer");
    fprintf(stderr, "iorig-aggregation: %s: took %lld, passed on %lld%s%s%s\n", file->path,
            file->outcomes[TAKEN], passed_on, reasons, used ? ")" : "", team);
}

int iorig_aggregation_close(iorig_aggregation *file) {
    if (file->settings.summary && file->rank == 0)
        print_summary(file);
    int error = storage_close(&file->storage);
    error = may_have_written(file) ? agree_on_error(error, file->comm) : MPI_SUCCESS;
    channel_release(file->channel);
    release(file);
    free(file);
    return error;
}
