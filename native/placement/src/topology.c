#include "topology.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    char text[16];
} decimal;

static decimal decimal_of(int index) {
    decimal number;
    snprintf(number.text, sizeof number.text, "%d", index);
    return number;
}

bool topology_add_target(topology *map, int index, const char *server, const char *network,
                         problem *found) {
    if (topology_target(map, index))
        return fail(found, "target %d is listed twice", index);
    entry *net = table_enter(&map->networks, network, NONE);
    entry *owner = net ? table_enter(&map->servers, server, net->position) : NULL;
    if (!owner)
        return out_of_memory(found);
    if (owner->value != net->position)
        return fail(found, "server %s is on network %s already", server,
                    map->networks.entries[owner->value]->name);
    target added = {.index = index, .server = owner->position};
    return (APPEND(map->targets, map->target_count, added) &&
            table_enter(&map->indices, decimal_of(index).text, NONE)) ||
           out_of_memory(found);
}

target *topology_target(const topology *map, int index) {
    const entry *known = table_find(&map->indices, decimal_of(index).text);
    return known ? &map->targets[known->position] : NULL;
}

int topology_add_reach(topology *map) {
    reach empty = {0};
    return APPEND(map->reaches, map->reach_count, empty) ? map->reach_count - 1 : NONE;
}

int topology_reach_of(const topology *map, const char *host) {
    char short_name[256];
    snprintf(short_name, sizeof short_name, "%.*s", (int)strcspn(host, "."), host);
    const char *const spellings[] = {host, short_name, "*"};
    for (int i = 0; i < COUNT_OF(spellings); i++) {
        const entry *known = table_find(&map->hosts, spellings[i]);
        if (known)
            return known->value;
    }
    return NONE;
}

void topology_free(topology *map) {
    table *tables[] = {&map->networks, &map->servers, &map->routers, &map->hosts, &map->indices};
    for (int i = 0; i < COUNT_OF(tables); i++)
        table_free(tables[i]);
    for (int i = 0; i < map->reach_count; i++)
        free(map->reaches[i].routes);
    free(map->reaches);
    free(map->targets);
    *map = (topology){0};
}
