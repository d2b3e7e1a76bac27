/* Learns from MPI_File_open how many ranks share the file that one of them is about to create.
 *
 * One build serves every MPI. Handles are pointers in some and ints in others, and either travels
 * in one register, so they are passed on without being looked at. */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "watch.h"

typedef uintptr_t handle;
typedef int file_open(handle ranks, const char *path, int mode, handle info, void *file);
typedef int comm_size(handle ranks, int *size);

/* An MPI that came with a plug-in, as in Python, is visible only from the caller's own library. */
static void *find(const char *name, void *caller) {
    void *address = dlsym(RTLD_NEXT, name), *library;
    Dl_info place;
    if (!address && dladdr(caller, &place) &&
        (library = dlopen(place.dli_fname, RTLD_LAZY | RTLD_NOLOAD))) {
        address = dlsym(library, name);
        dlclose(library);
    }
    return address;
}

static int open_noted(const char *name, void *caller, handle ranks, const char *path, int mode,
                      handle info, void *file) {
    file_open *next = (file_open *)find(name, caller);
    if (!next) {
        fprintf(stderr, "iorig-placement: %s was called, and no MPI library has it\n", name);
        abort();
    }
    comm_size *size_of = watched_settings() ? (comm_size *)find("PMPI_Comm_size", caller) : NULL;
    collective_open outer = current_open;
    int size;
    if (size_of && size_of(ranks, &size) == 0)
        current_open = (collective_open){path, size};
    int result = next(ranks, path, mode, info, file);
    current_open = outer;
    return result;
}

EXPORTED file_open MPI_File_open, PMPI_File_open;

int MPI_File_open(handle ranks, const char *path, int mode, handle info, void *file) {
    return open_noted(__func__, __builtin_return_address(0), ranks, path, mode, info, file);
}

/* Fortran bindings and profiling libraries come this way. */
int PMPI_File_open(handle ranks, const char *path, int mode, handle info, void *file) {
    return open_noted(__func__, __builtin_return_address(0), ranks, path, mode, info, file);
}
