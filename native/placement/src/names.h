/* Lists of names in Slurm's notation, and tables to look names up in. */
#ifndef PLACEMENT_NAMES_H
#define PLACEMENT_NAMES_H

#include "support.h"

enum { MAX_NAMES = 1000000, NONE = -1 };

typedef struct {
    char **items;
    int count;
} list;

/* Appends the parts of `text` between any of the separators, less the empty ones. */
bool list_split(list *parts, const char *text, const char *separators, problem *found);

/* Appends what "n[01-03,7],m" stands for. Blanks separate as commas do. */
bool list_expand(list *names, const char *text, problem *found);

void list_free(list *names);

typedef struct {
    int position, value;
    char name[];
} entry;

/* Names in the order of their arrival, each with a value. Letter case is ignored. */
typedef struct {
    entry **entries;
    int count;
    void *tree;
} table;

/* NULL if it is absent. */
entry *table_find(const table *names, const char *name);

/* The entry that is there, or else a new one with this value. NULL if memory is short. */
entry *table_enter(table *names, const char *name, int value);

void table_free(table *names);

#endif
