#include "team.h"

#include <stdlib.h>
#include <unistd.h>

#include "coverage.h"
#include "exchange.h"

static size_t data_bytes(const struct team *team) {
    return (size_t)round_up(team->domains.window, WORD_BITS);
}

static size_t stage_bytes(const struct team *team) {
    return (size_t)round_up((int64_t)(data_bytes(team) + data_bytes(team) / 8), team->page);
}

struct stage team_stage(const struct team *team, int aggregator, int which) {
    char *data =
        team->shared.start + (size_t)(2 * team->slot_of[aggregator] + which) * stage_bytes(team);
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
    int wanted = settings->aggregators ? (int)smaller(settings->aggregators, ranks)
                                       : default_aggregators(&topology);
    team->nodes = topology.nodes;
    team->rank_of = malloc(4 * (size_t)wanted * sizeof(int));
    team->survey = malloc(((size_t)wanted + 1) * sizeof(struct tally));
    int count = 0;
    if (team->rank_of && team->survey)
        count = settings->placement == PLACEMENT_PACKED
                    ? pack_aggregators(&topology, wanted, team->rank_of)
                    : deal_aggregators(&topology, wanted, targets, team->rank_of);
    if (count) {
        team->domains = domains_make(settings->stripe_size, targets, count, settings->buffer_size);
        team->in_flight = settings->in_flight ? (int)settings->in_flight
                                              : default_in_flight(&topology, team->rank_of, count);
        team->slot_of = team->rank_of + count;
        team->near = team->slot_of + count;
        team->far = team->near + count;
        order_peers(&topology, (enum order)settings->order, rank, numbers);
        sort_aggregators(team, &topology, rank, numbers, numbers + ranks);
        team->turn = domains_turn(&team->domains, team->own, settings->target_writers);
    }
    topology_free(&topology);
    return count;
}

static bool equip(struct team *team, struct storage *storage, bool writable) {
    if (team->nodes > 1 && !(team->exchange = exchange_create(team)))
        return false;
    if (team->own < 0)
        return true;
    if (storage->largest_rewritten_gap && !(team->scratch = calloc(1, data_bytes(team))))
        return false;
    return storage_open(storage, writable);
}

static bool share_stages(struct team *team, int64_t key, int leader) {
    size_t each = 2 * stage_bytes(team);
    return shared_memory_join(&team->shared, key, leader, (size_t)team->near_count * each,
                              team->own < 0 ? 0 : (size_t)team->slot_of[team->own] * each,
                              team->own < 0 ? 0 : each);
}

struct team *team_create(MPI_Comm comm, const struct settings *settings, struct meeting meeting,
                         struct storage *storage, bool writable) {
    int rank, ranks;
    PMPI_Comm_rank(comm, &rank);
    PMPI_Comm_size(comm, &ranks);
    struct team *team = calloc(1, sizeof *team);
    int64_t *identities = calloc((size_t)ranks, sizeof *identities + 2 * sizeof(int));
    must(team && identities ? MPI_SUCCESS : MPI_ERR_NO_MEM, comm);
    int64_t identity = node_identity(settings->node);
    if (!meeting.one_node)
        must(PMPI_Allgather(&identity, 1, MPI_INT64_T, identities, 1, MPI_INT64_T, comm), comm);

    *team = (struct team){.comm = comm, .page = sysconf(_SC_PAGESIZE)};
    int *numbers = (int *)(identities + ranks);
    bool ready = node_leaders(identities, ranks, numbers);
    int leader = numbers[rank];
    ready = ready && plan(team, settings, rank, ranks, numbers) && equip(team, storage, writable) &&
            share_stages(team, meeting.key, leader);
    free(identities);
    ready = !agree_on_error(!ready, comm);
    shared_memory_settle(&team->shared, ready);
    if (ready)
        return team;
    team_free(team);
    return NULL;
}

void team_free(struct team *team) {
    if (!team)
        return;
    shared_memory_leave(&team->shared);
    exchange_free(team->exchange);
    free(team->scratch);
    free(team->survey);
    free(team->rank_of);
    free(team);
}
