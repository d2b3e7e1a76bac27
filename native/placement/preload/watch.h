/* The preloaded form: decides which of a program's new files to place, and reports failures. */
#ifndef PLACEMENT_WATCH_H
#define PLACEMENT_WATCH_H

#include "placer.h"

#define EXPORTED __attribute__((visibility("default")))

/* The MPI_File_open that this thread is in, if `path` is set. */
typedef struct {
    const char *path;
    int ranks;
} collective_open;

extern _Thread_local collective_open current_open __attribute__((tls_model("initial-exec")));

/* NULL if nothing is watched, or if the caller is the library itself. */
const settings *watched_settings(void);

/* Creates the file if it is one to place, and returns the descriptor; otherwise -1. Keeps errno. */
int watch_create(const creation *file);

#endif
