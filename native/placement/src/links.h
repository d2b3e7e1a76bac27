/* A file placed in a directory: a symbolic link under the program's name, to the data there. */
#ifndef PLACEMENT_LINKS_H
#define PLACEMENT_LINKS_H

#include "paths.h"
#include "settings.h"

/* Data files begin so, and nothing else in the directories is ever removed. */
#define DATA_PREFIX "iorig-placed."

/* Which of the directories a link's text leads into, or NONE if it is not one of ours. */
int link_target(const settings *chosen, const char *text);

/* Stores the text of the link, if `path` is one of ours, and returns as link_target does. */
int link_read(const settings *chosen, int directory, const char *path, char text[PATH_MAX]);

/* A name that is about to be removed or replaced. */
typedef struct {
    int directory;
    const char *path;
    char data[PATH_MAX]; /* Empty unless it is the last link to a placed file. */
} doomed_name;

void link_note(const settings *chosen, int directory, const char *path, doomed_name *name);

/* Removes the data, if its link has really gone. Keeps errno. */
void link_release(const doomed_name *name);

/* A link is being copied, as when mv crosses file systems: its data must outlive the original. */
void link_pin(const settings *chosen, const char *text);

/* This process has read a link and may have stored it, as tar does: it is not to remove the data.
 */
void link_note_read(const settings *chosen, const char *bytes, size_t length);

#endif
