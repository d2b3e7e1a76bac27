/* The benchmark is not linked to the library, so that without --aggregate it measures stock MPI. */
#ifndef HPIO_PRELOAD_H
#define HPIO_PRELOAD_H

#include <stdbool.h>

/* The library that was installed or built with this program. Exits with status 2 if it is gone. */
char *library_path(void);

/* False if the library is not loaded. */
bool library_counts(long long *taken, long long *passed_on);

/* Starts this program again with the library preloaded, unless it is. Call it before MPI_Init. */
void preload_library(char **arguments);

#endif
