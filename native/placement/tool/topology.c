/* `survey` and `plan`: what the library sees, and what it would do. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "commands.h"

static void print_route(const topology *map, const route *way, const char *before) {
    const table *names = way->router == NONE ? &map->networks : &map->routers;
    printf("%s%s", before, names->entries[way->router == NONE ? way->network : way->router]->name);
}

static void print_servers(const topology *map) {
    for (int server = 0; server < map->servers.count; server++) {
        const entry *named = map->servers.entries[server];
        printf("server %s network=%s", named->name, map->networks.entries[named->value]->name);
        const char *before = " targets=";
        for (const target *each = map->targets; each < map->targets + map->target_count; each++)
            if (each->server == server) {
                printf("%s%d", before, each->index);
                before = ",";
            }
        putchar('\n');
    }
    for (const target *each = map->targets; each < map->targets + map->target_count; each++)
        if (each->state != USABLE)
            printf("%s %d\n", each->state == FULL ? "full" : "inactive", each->index);
}

static void print_routers(const topology *map) {
    for (int i = 0; i < map->routers.count; i++) {
        const reach *ways = &map->reaches[map->routers.entries[i]->value];
        printf("router %s", map->routers.entries[i]->name);
        for (int j = 0; j < ways->count; j++)
            print_route(map, &(route){ways->routes[j].network, NONE}, j ? "," : " networks=");
        putchar('\n');
    }
}

/* Routes through routers come first, and those of one router together. */
static void print_reach(const topology *map, const reach *ways) {
    for (const route *way = ways->routes; way < ways->routes + ways->count; way++) {
        bool is_direct = way->router == NONE;
        if (way == ways->routes || is_direct != (way[-1].router == NONE))
            print_route(map, way, is_direct ? " networks=" : " routers=");
        else if (is_direct || way->router != way[-1].router)
            print_route(map, way, ",");
    }
    putchar('\n');
}

static void print_clients(const topology *map) {
    entry **hosts = map->hosts.entries;
    for (int i = 0; i < map->hosts.count; i++) {
        bool is_first = i == 0 || hosts[i - 1]->value != hosts[i]->value;
        printf("%s%s", is_first ? "clients " : ",", hosts[i]->name);
        if (i + 1 == map->hosts.count || hosts[i + 1]->value != hosts[i]->value)
            print_reach(map, &map->reaches[hosts[i]->value]);
    }
}

int print_survey(iorig_placement *placer) {
    if (!placer_load_topology(placer) || !placer_knows_servers(placer))
        return BAD_INPUT;
    print_servers(&placer->map);
    print_routers(&placer->map);
    print_clients(&placer->map);
    return DONE;
}

int print_plan(iorig_placement *placer) {
    int count = iorig_placement_plan(placer, 0, NULL, 0);
    if (count < 0)
        return BAD_INPUT;
    int *targets = malloc((size_t)count * sizeof *targets), stripes = count / placer->members.ranks;
    if (!targets)
        err(FAILED, "cannot plan");
    iorig_placement_plan(placer, 0, targets, count);
    puts("rank\ttargets");
    for (int i = 0; i < count; i++) {
        if (i % stripes == 0)
            printf("%d\t", i / stripes);
        printf("%d%c", targets[i], (i + 1) % stripes ? ',' : '\n');
    }
    free(targets);
    return DONE;
}
