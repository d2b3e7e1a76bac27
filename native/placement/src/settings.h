/* The settings, by name and from the environment. docs/reference/placement.md describes each. */
#ifndef PLACEMENT_SETTINGS_H
#define PLACEMENT_SETTINGS_H

#include "policy.h"

#define SETTING_PREFIX "IORIG_PLACEMENT_"

/* Lustre's limit for one file. */
enum { MAX_STRIPES = 2000 };

/* A target with less room than either is full. */
typedef struct {
    uint64_t bytes;
    double percent;
} reserve;

typedef struct {
    char *under, *site;
    list directories, hosts, shared, ignore;
    weights weigh;
    reserve min_free;
    uint32_t stripe_size;
    int stripe_count, shared_stripe_count;
    int start, rank, ranks; /* Each NONE unless it was set. */
    bool survey, per_node, verbose;
} settings;

settings settings_defaults(void);

/* A dash in the name counts as an underscore. A bad value changes nothing. */
bool settings_set(settings *chosen, const char *name, const char *value, problem *found);

/* Takes every sound variable, and reports the last that is not. */
bool settings_read_environment(settings *chosen, problem *found);

void settings_free(settings *chosen);

#endif
