#include "job.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    const char *rank, *ranks;
} variables;

/* Slurm comes last: under mpirun its variables describe mpirun's daemons. */
static const variables OF_THE_JOB[] = {
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
    {"PMI_RANK", "PMI_SIZE"},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
    {NULL, NULL},
};
static const variables OF_THE_NODE[] = {
    {"OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"},
    {"MPI_LOCALRANKID", "MPI_LOCALNRANKS"},
    {"SLURM_LOCALID", "SLURM_NTASKS_PER_NODE"},
    /* Too large a count only changes where the next phase starts. */
    {"SLURM_LOCALID", "SLURM_STEP_NUM_TASKS"},
    {NULL, NULL},
};

static int number_in(const char *variable) {
    const char *text = getenv(variable);
    long number = text && *text >= '0' && *text <= '9' ? strtol(text, NULL, 10) : NONE;
    return number > MAX_PHASE_STRIPES ? MAX_PHASE_STRIPES + 1 : (int)number;
}

static bool find_ranks(job *members, const settings *chosen, problem *found) {
    *members = (job){.rank = 0, .ranks = 1};
    for (const variables *each = chosen->per_node ? OF_THE_NODE : OF_THE_JOB; each->rank; each++) {
        job told = {.rank = number_in(each->rank), .ranks = number_in(each->ranks)};
        if (told.rank != NONE && told.ranks > told.rank) {
            *members = told;
            break;
        }
    }
    if (chosen->rank != NONE)
        members->rank = chosen->rank;
    if (chosen->ranks != NONE)
        members->ranks = chosen->ranks;
    if (members->rank >= members->ranks)
        return fail(found, "rank %d is not one of %d; set both rank and ranks", members->rank,
                    members->ranks);
    if ((long long)members->ranks * chosen->stripe_count > MAX_PHASE_STRIPES)
        return fail(found, "ranks times stripe_count may be %d at most", MAX_PHASE_STRIPES);
    return true;
}

static bool assign_hosts(job *members, const list *hosts, const topology *map, problem *found) {
    if (hosts->count > members->ranks)
        return fail(found, "there are %d hosts for %d ranks; set hosts to those that have ranks",
                    hosts->count, members->ranks);
    if (!(members->reach_of_rank = malloc((size_t)members->ranks * sizeof(int))))
        return out_of_memory(found);
    /* In blocks, of which the first may be longer by one, as srun makes them. */
    int least = members->ranks / hosts->count, longer = members->ranks % hosts->count, rank = 0;
    for (int i = 0; i < hosts->count; i++) {
        int position = topology_reach_of(map, hosts->items[i]);
        if (position == NONE)
            return fail(found, "no line of clients in the site file names the host %s",
                        hosts->items[i]);
        for (int left = least + (i < longer); left; left--)
            members->reach_of_rank[rank++] = position;
    }
    return true;
}

bool job_describe(job *members, const settings *chosen, const topology *map, bool is_member,
                  problem *found) {
    if (!find_ranks(members, chosen, found))
        return false;
    if (!map->hosts.count)
        return true;
    char own_host[256] = "";
    gethostname(own_host, sizeof own_host - 1);
    const char *slurms = chosen->per_node ? NULL : getenv("SLURM_STEP_NODELIST");
    list guessed = {0};
    bool sound = (chosen->hosts.count || list_expand(&guessed, slurms ? slurms : "", found)) &&
                 (guessed.count || list_split(&guessed, *own_host ? own_host : "*", "", found)) &&
                 assign_hosts(members, chosen->hosts.count ? &chosen->hosts : &guessed, map, found);
    list_free(&guessed);
    /* A wrong guess could put a file where its writer has no route. */
    if (sound && is_member && !chosen->hosts.count &&
        members->reach_of_rank[members->rank] != topology_reach_of(map, own_host))
        return fail(found,
                    "rank %d is on %s, so the ranks are not in blocks; set hosts to the "
                    "host of each rank",
                    members->rank, own_host);
    return sound;
}

const reach *job_reach(const job *members, const topology *map, int rank) {
    return members->reach_of_rank ? &map->reaches[members->reach_of_rank[rank]] : NULL;
}

static bool leads_to(const reach *ways, int network) {
    for (int i = 0; i < ways->count; i++)
        if (ways->routes[i].network == network)
            return true;
    return false;
}

bool job_common_reach(const job *members, const topology *map, reach *common, problem *found) {
    const reach *first = job_reach(members, map, 0);
    *common = (reach){0};
    for (const route *way = first->routes; way < first->routes + first->count; way++) {
        int rank = 1;
        while (rank < members->ranks && leads_to(job_reach(members, map, rank), way->network))
            rank++;
        if (rank == members->ranks && !APPEND(common->routes, common->count, *way))
            return out_of_memory(found);
    }
    return true;
}

void job_free(job *members) {
    free(members->reach_of_rank);
    *members = (job){0};
}
