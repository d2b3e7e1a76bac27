/* The paths from clients to storage: client, router, network, server, target. */
#ifndef PLACEMENT_TOPOLOGY_H
#define PLACEMENT_TOPOLOGY_H

#include "names.h"

/* Lustre keeps an OST's index in 16 bits, and the last value means "any". */
enum { MAX_TARGET_INDEX = 0xfffe };

/* The network of servers for which none is named. */
#define UNNAMED_NETWORK "default"

typedef enum { USABLE, INACTIVE, FULL } target_state;

typedef struct {
    int index; /* As the storage numbers it. */
    int server;
    target_state state;
} target;

/* A way into a network. The router is NONE for a client that is on that network itself. */
typedef struct {
    int network, router;
} route;

typedef struct {
    route *routes;
    int count;
} reach;

typedef struct {
    table networks;
    table servers; /* Each with its network. */
    table routers; /* Each with its reach. */
    table hosts;   /* Each with its reach. "*" stands for the hosts that are not named. */
    table indices; /* Each target's index, in decimal, in the order of `targets`. */
    target *targets;
    int target_count;
    int targets_without_server; /* They answer, and the storage does not tell their server. */
    reach *reaches;
    int reach_count;
} topology;

bool topology_add_target(topology *map, int index, const char *server, const char *network,
                         problem *found);

/* NULL if there is none of that index. */
target *topology_target(const topology *map, int index);

/* Returns the position of a new, empty reach, or NONE if memory is short. */
int topology_add_reach(topology *map);

/* NONE for a host that the topology does not know. A domain is ignored if need be. */
int topology_reach_of(const topology *map, const char *host);

void topology_free(topology *map);

#endif
