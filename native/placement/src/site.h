/* The site file: a topology as text. docs/reference/placement.md has the format. */
#ifndef PLACEMENT_SITE_H
#define PLACEMENT_SITE_H

#include "topology.h"

/* Its lines may come in any order, and it may leave the servers to be discovered. So it is read
 * in three passes, each of which refers only to what the earlier ones made. SITE_SYNTAX reads
 * every line and makes nothing. */
typedef enum { SITE_SYNTAX, SITE_SERVERS, SITE_ROUTERS, SITE_CLIENTS } site_pass;

/* The text of the file, to be freed; or NULL. */
char *site_load(const char *path, problem *found);

bool site_read(const char *path, const char *text, site_pass pass, topology *map, problem *found);

/* Finds every mistake that shows without asking the storage. */
bool site_check(const char *path, problem *found);

#endif
