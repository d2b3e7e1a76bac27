#include "team.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "coverage.h"
#include "exchange.h"

enum { CACHE_LINE = 64 };

struct node {
    int leader;
    char memory_name[80];
};

static struct node find_node(MPI_Comm comm, int rank, int label) {
    MPI_Comm host, together;
    must(PMPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &host), comm);
    must(PMPI_Comm_split(host, label, rank, &together), comm);
    struct node node = {.leader = rank};
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    snprintf(node.memory_name, sizeof node.memory_name, "/iorig-aggregation-%ld-%lld.%09ld",
             (long)getpid(), (long long)now.tv_sec, now.tv_nsec);
    must(PMPI_Bcast(&node, sizeof node, MPI_BYTE, 0, together), comm);
    PMPI_Comm_free(&together);
    PMPI_Comm_free(&host);
    return node;
}

static size_t data_bytes(const struct team *team) {
    return (size_t)round_up(team->domains.window, WORD_BITS);
}

static size_t stage_bytes(const struct team *team) {
    return data_bytes(team) + (size_t)round_up((int64_t)data_bytes(team) / 8, CACHE_LINE);
}

struct stage team_stage(const struct team *team, int aggregator, int which) {
    char *data = team->shared + (size_t)(2 * team->slot_of[aggregator] + which) * stage_bytes(team);
    return (struct stage){data, (uint64_t *)(void *)(data + data_bytes(team))};
}

static void sort_aggregators(struct team *team, const struct topology *topology, int rank,
                             const int *peers, int *aggregator_at) {
    for (int peer = 0; peer < topology->ranks; peer++)
        aggregator_at[peer] = -1;
    for (int aggregator = 0; aggregator < team->domains.aggregators; aggregator++) {
        int peer = team->rank_of[aggregator];
        bool is_near = topology->node_of[peer] == topology->node_of[rank];
        aggregator_at[peer] = aggregator;
        team->slot_of[aggregator] = is_near ? team->near_count++ : -1;
    }
    team->own = aggregator_at[rank];
    for (int step = 0; step < topology->ranks; step++) {
        int aggregator = aggregator_at[peers[step]];
        if (aggregator < 0)
            continue;
        int slot = team->slot_of[aggregator], slots = team->near_count;
        /* Ranks start on different buffers, so that they do not fight over cache lines. */
        if (slot >= 0)
            team->near[(slot + slots - topology->local_of[rank] % slots) % slots] = aggregator;
        else
            team->far[team->far_count++] = aggregator;
    }
}

/* `numbers` holds each rank's leader and has room for as many again. */
static bool plan(struct team *team, const struct settings *settings, int rank, int ranks,
                 int *numbers) {
    struct topology topology;
    if (!topology_init(&topology, numbers, ranks))
        return false;
    int targets = (int)settings->stripe_count;
    int count = settings->aggregators ? (int)smaller(settings->aggregators, ranks)
                                      : default_aggregators(&topology, targets);
    team->nodes = topology.nodes;
    team->domains = domains_make(settings->stripe_size, targets, count, settings->buffer_size);
    team->rank_of = malloc(4 * (size_t)count * sizeof(int));
    team->survey = malloc(((size_t)count + 1) * sizeof(struct tally));
    bool planned =
        team->rank_of && team->survey && deal_aggregators(&topology, count, team->rank_of);
    if (planned) {
        team->slot_of = team->rank_of + count;
        team->near = team->slot_of + count;
        team->far = team->near + count;
        order_peers(&topology, (enum order)settings->order, rank, numbers);
        sort_aggregators(team, &topology, rank, numbers, numbers + ranks);
        team->turn = domains_turn(&team->domains, team->own, settings->target_writers);
        team->shared_bytes = 2 * (size_t)team->near_count * stage_bytes(team);
    }
    topology_free(&topology);
    return planned;
}

static bool equip(struct team *team, struct storage *storage, bool writable) {
    if (team->nodes > 1 && !(team->exchange = exchange_create(team)))
        return false;
    if (team->own < 0)
        return true;
    team->scratch = calloc(1, data_bytes(team));
    return team->scratch && storage_open(storage, writable);
}

/* Not MPI_Win_allocate_shared: this reserves the pages, so a full /dev/shm is an error that all
 * ranks hear of, and not a bus error later. */
static bool map_shared(struct team *team, const char *name, bool create) {
    if (team->shared_bytes == 0)
        return true;
    int descriptor = shm_open(name, create ? O_RDWR | O_CREAT | O_EXCL : O_RDWR, 0600);
    if (descriptor < 0)
        return false;
    void *memory = MAP_FAILED;
    if (!create || posix_fallocate(descriptor, 0, (off_t)team->shared_bytes) == 0)
        memory = mmap(NULL, team->shared_bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE,
                      descriptor, 0);
    close(descriptor);
    team->shared = memory == MAP_FAILED ? NULL : memory;
    return team->shared != NULL;
}

static bool everywhere(bool here, MPI_Comm comm) {
    return !agree_on_error(!here, comm) && here;
}

struct team *team_create(MPI_Comm comm, const struct settings *settings, struct storage *storage,
                         bool writable) {
    int rank, ranks;
    PMPI_Comm_rank(comm, &rank);
    PMPI_Comm_size(comm, &ranks);
    struct team *team = calloc(1, sizeof *team);
    int *numbers = malloc(2 * (size_t)ranks * sizeof *numbers);
    bool ready = everywhere(team && numbers, comm);
    if (ready) {
        struct node node = find_node(comm, rank, (int)settings->node);
        bool leads = node.leader == rank;
        must(PMPI_Allgather(&node.leader, 1, MPI_INT, numbers, 1, MPI_INT, comm), comm);
        team->comm = comm;
        ready = plan(team, settings, rank, ranks, numbers) && equip(team, storage, writable) &&
                (!leads || map_shared(team, node.memory_name, true));
        ready = everywhere(ready, comm) &&
                everywhere(leads || map_shared(team, node.memory_name, false), comm);
        if (leads)
            shm_unlink(node.memory_name);
    }
    free(numbers);
    if (ready)
        return team;
    team_free(team);
    return NULL;
}

void team_free(struct team *team) {
    if (!team)
        return;
    if (team->shared)
        munmap(team->shared, team->shared_bytes);
    exchange_free(team->exchange);
    free(team->scratch);
    free(team->survey);
    free(team->rank_of);
    free(team);
}
