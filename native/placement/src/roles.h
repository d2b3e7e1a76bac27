/* What a file's name says about it. */
#ifndef PLACEMENT_ROLES_H
#define PLACEMENT_ROLES_H

#include "settings.h"

/* Hidden files, the small files that I/O libraries keep beside data, and the setting `ignore`. */
bool is_ignored(const settings *chosen, const char *path);

bool is_declared_shared(const settings *chosen, const char *path);

/* N for an ADIOS2 subfile data.N, and otherwise NONE. Subfile 0 is NONE too: its writer is rank 0,
 * or a rank with a data set of its own. */
int subfile_number(const char *path);

#endif
