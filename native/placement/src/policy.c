/* Only the router depends on the client. So each server remembers its cheapest target and each
 * network its cheapest server, and a choice looks at the client's routes, not at every target. */
#include "policy.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    double cost;
    int turn, target;
} choice;

static const choice NOTHING = {.target = NONE};

/* A target, a server or a network. */
typedef struct {
    int use;
    int first_child, next_sibling;
    choice best; /* At or below it, with its own cost included. */
} resource;

struct balancer {
    const topology *map;
    weights weigh;
    resource *targets, *servers, *networks;
    int *router_use;
    int *place_in_cycle, usable, start;
    int *chosen; /* The targets of the file in hand. */
    reach everywhere;
};

static bool is_better(choice candidate, choice best) {
    if (candidate.target == NONE || best.target == NONE)
        return candidate.target != NONE;
    return candidate.cost < best.cost ||
           (candidate.cost == best.cost && candidate.turn < best.turn);
}

static void update(resource *parent, const resource *children, double weight) {
    choice best = NOTHING;
    for (int i = parent->first_child; i != NONE; i = children[i].next_sibling)
        if (is_better(children[i].best, best))
            best = children[i].best;
    best.cost += weight * parent->use;
    parent->best = best;
}

static choice offer_of(const balancer *state, int position) {
    int turn = state->place_in_cycle[position] - state->start;
    return (choice){.cost = state->weigh.target * state->targets[position].use,
                    .turn = turn < 0 ? turn + state->usable : turn,
                    .target = position};
}

/* Adds to the use along a target's path, and says whether it can be chosen next. */
static void revise(balancer *state, int position, int added_use, bool on_offer) {
    int server_position = state->map->targets[position].server;
    resource *server = &state->servers[server_position];
    resource *network = &state->networks[state->map->servers.entries[server_position]->value];
    state->targets[position].use += added_use;
    server->use += added_use;
    network->use += added_use;
    state->targets[position].best = on_offer ? offer_of(state, position) : NOTHING;
    update(server, state->targets, state->weigh.server);
    update(network, state->servers, state->weigh.network);
}

void balancer_begin_phase(balancer *state, uint64_t start) {
    const topology *map = state->map;
    state->start = state->usable ? (int)(start % (uint64_t)state->usable) : 0;
    memset(state->router_use, 0, (size_t)map->routers.count * sizeof *state->router_use);
    for (int i = 0; i < map->target_count; i++) {
        state->targets[i].use = 0;
        state->targets[i].best = offer_of(state, i);
    }
    for (int i = 0; i < map->servers.count; i++) {
        state->servers[i].use = 0;
        update(&state->servers[i], state->targets, state->weigh.server);
    }
    for (int i = 0; i < map->networks.count; i++) {
        state->networks[i].use = 0;
        update(&state->networks[i], state->servers, state->weigh.network);
    }
}

static int take_cheapest(balancer *state, const reach *ways) {
    choice best = NOTHING;
    int router = NONE;
    for (const route *way = ways->routes; way < ways->routes + ways->count; way++) {
        choice candidate = state->networks[way->network].best;
        if (way->router != NONE)
            candidate.cost += state->weigh.router * state->router_use[way->router];
        if (is_better(candidate, best)) {
            best = candidate;
            router = way->router;
        }
    }
    if (router != NONE)
        state->router_use[router]++;
    if (best.target != NONE)
        revise(state, best.target, 1, false);
    return best.target;
}

static int choose(balancer *state, const reach *ways, int stripes) {
    int count = 0, position;
    while (count < stripes && (position = take_cheapest(state, ways)) != NONE)
        state->chosen[count++] = position;
    return count;
}

int balancer_place(balancer *state, const reach *ways, int stripes, int *indices) {
    if (ways && !ways->count)
        return 0;
    int count = choose(state, ways ? ways : &state->everywhere, stripes);
    for (int i = 0; i < count; i++) {
        indices[i] = state->map->targets[state->chosen[i]].index;
        revise(state, state->chosen[i], 0, true);
    }
    return count;
}

static resource *childless(int count) {
    resource *resources = calloc((size_t)count + 1, sizeof *resources);
    for (int i = 0; resources && i < count; i++)
        resources[i].first_child = NONE;
    return resources;
}

static void adopt(resource *parent, resource *children, int child) {
    children[child].next_sibling = parent->first_child;
    parent->first_child = child;
}

static void link_resources(balancer *state) {
    const topology *map = state->map;
    for (int i = 0; i < map->target_count; i++)
        if (map->targets[i].state == USABLE) {
            adopt(&state->servers[map->targets[i].server], state->targets, i);
            state->place_in_cycle[i] = state->usable++;
        }
    for (int i = 0; i < map->servers.count; i++)
        adopt(&state->networks[map->servers.entries[i]->value], state->servers, i);
    for (int i = 0; i < map->networks.count; i++)
        state->everywhere.routes[state->everywhere.count++] = (route){i, NONE};
}

balancer *balancer_new(const topology *map, weights weigh) {
    balancer *state = malloc(sizeof *state);
    if (!state)
        return NULL;
    *state = (balancer){
        .map = map,
        .weigh = DEFAULT_WEIGHTS,
        .targets = childless(map->target_count),
        .servers = childless(map->servers.count),
        .networks = childless(map->networks.count),
        .router_use = calloc((size_t)map->routers.count + 1, sizeof(int)),
        .place_in_cycle = calloc((size_t)map->target_count + 1, sizeof(int)),
        .chosen = calloc((size_t)map->target_count + 1, sizeof(int)),
        .everywhere.routes = calloc((size_t)map->networks.count + 1, sizeof(route)),
    };
    if (!state->targets || !state->servers || !state->networks || !state->router_use ||
        !state->place_in_cycle || !state->chosen || !state->everywhere.routes) {
        balancer_free(state);
        return NULL;
    }
    link_resources(state);
    /* The cycle is the order in which one file would take all the targets. */
    balancer_begin_phase(state, 0);
    for (int i = choose(state, &state->everywhere, state->usable); i--;)
        state->place_in_cycle[state->chosen[i]] = i;
    state->weigh = weigh;
    balancer_begin_phase(state, 0);
    return state;
}

void balancer_free(balancer *state) {
    if (!state)
        return;
    free(state->targets);
    free(state->servers);
    free(state->networks);
    free(state->router_use);
    free(state->place_in_cycle);
    free(state->chosen);
    free(state->everywhere.routes);
    free(state);
}
