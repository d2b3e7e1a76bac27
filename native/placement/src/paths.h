/* Path names as text. Every buffer holds PATH_MAX bytes, and a longer result is a failure. */
#ifndef PLACEMENT_PATHS_H
#define PLACEMENT_PATHS_H

#include <limits.h>

#include "support.h"

/* Appends `path` to the absolute one in the buffer, less ".", ".." and doubled slashes. */
bool append_path(char *absolute, const char *path);

bool join_to_working_directory(const char *path, char *absolute);

/* As realpath, for an absolute path of which the end need not exist yet. */
bool resolve_links(const char *absolute, char *real);

/* Strictly below. Both are as append_path leaves them. */
bool is_below(const char *path, const char *directory);

#endif
