/* The MPI functions that the library stands in for. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "file.h"

struct entry {
    MPI_File handle;
    iorig_aggregation *file;
    struct entry *next;
};

static struct entry *entries;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static iorig_aggregation *look_up(MPI_File handle, bool remove) {
    pthread_mutex_lock(&lock);
    struct entry **link = &entries;
    while (*link && (*link)->handle != handle)
        link = &(*link)->next;
    struct entry *entry = *link;
    iorig_aggregation *file = entry ? entry->file : NULL;
    if (entry && remove) {
        *link = entry->next;
        free(entry);
    }
    pthread_mutex_unlock(&lock);
    return file;
}

static void remember(MPI_File handle, iorig_aggregation *file) {
    struct entry *entry = malloc(sizeof *entry);
    if (!entry)
        must(MPI_ERR_NO_MEM, file->comm);
    pthread_mutex_lock(&lock);
    *entry = (struct entry){handle, file, entries};
    entries = entry;
    pthread_mutex_unlock(&lock);
}

static int report(MPI_File handle, int error) {
    if (error != MPI_SUCCESS)
        PMPI_File_call_errhandler(handle, error);
    return error;
}

/* ROMIO takes a driver's name off the front. With any other prefix we find no file, and pass on. */
static const char *without_driver(const char *name) {
    static const char *const drivers[] = {"ufs:", "lustre:", "gpfs:", "xfs:", "panfs:"};
    for (size_t i = 0; i < sizeof drivers / sizeof *drivers; i++)
        if (!strncmp(name, drivers[i], strlen(drivers[i])))
            return name + strlen(drivers[i]);
    return name;
}

/* False if the call is left to MPI. `offset` is NULL for the individual file pointer. */
static bool take(MPI_File handle, enum direction direction, const MPI_Offset *offset,
                 const void *buffer, MPI_Count count, MPI_Datatype datatype, MPI_Status *status,
                 int *error) {
    iorig_aggregation *file = look_up(handle, false);
    if (!file || file_passes_unasked(file, direction))
        return false;
    struct transfer transfer = {direction, offset ? *offset : -1, buffer, count, datatype, false, 0,
                                0};
    int atomic = 0;
    PMPI_File_get_atomicity(handle, &atomic);
    transfer.unsupported = atomic;
    if (!offset) {
        double asked = PMPI_Wtime();
        PMPI_File_get_position(handle, &transfer.offset);
        transfer.pointer_nanoseconds = (int64_t)((PMPI_Wtime() - asked) * 1e9);
    }
    int result = file_transfer(file, &transfer);
    if (result == IORIG_AGGREGATION_DECLINED)
        return false;

    int64_t bytes = result == MPI_SUCCESS ? transfer.bytes : 0;
    if (status != MPI_STATUS_IGNORE) {
        PMPI_Status_set_elements_x(status, MPI_BYTE, bytes);
        PMPI_Status_set_cancelled(status, 0);
    }
    *error = report(handle, result);
    if (!offset && bytes)
        *error =
            PMPI_File_seek(handle, transfer.offset + bytes / file->view.etype_size, MPI_SEEK_SET);
    return true;
}

#pragma GCC visibility push(default)

int MPI_File_open(MPI_Comm comm, const char *name, int amode, MPI_Info info, MPI_File *handle) {
    int error = PMPI_File_open(comm, name, amode, info, handle);
    if (error != MPI_SUCCESS)
        return error;
    iorig_aggregation *file;
    const char *path = without_driver(name);
    /* OMPIO knows no prefixes: to it, one is part of the name. */
    if (path != name && access(name, F_OK) == 0)
        path = "";
    error = file_open(comm, path, amode, info, true, &file);
    if (report(*handle, error) == MPI_SUCCESS)
        remember(*handle, file);
    else
        PMPI_File_close(handle);
    return error;
}

int MPI_File_close(MPI_File *handle) {
    iorig_aggregation *file = handle ? look_up(*handle, true) : NULL;
    int ours = file ? report(*handle, iorig_aggregation_close(file)) : MPI_SUCCESS;
    int theirs = PMPI_File_close(handle);
    return ours != MPI_SUCCESS ? ours : theirs;
}

int MPI_File_sync(MPI_File handle) {
    /* ROMIO skips the flush on a rank that it has not seen write. */
    iorig_aggregation *file = look_up(handle, false);
    int error = file ? report(handle, iorig_aggregation_sync(file)) : MPI_SUCCESS;
    return error != MPI_SUCCESS ? error : PMPI_File_sync(handle);
}

int MPI_File_set_view(MPI_File handle, MPI_Offset displacement, MPI_Datatype etype,
                      MPI_Datatype filetype, const char *representation, MPI_Info info) {
    int error = PMPI_File_set_view(handle, displacement, etype, filetype, representation, info);
    iorig_aggregation *file = look_up(handle, false);
    bool usable = error == MPI_SUCCESS && !strcasecmp(representation, "native");
    if (file)
        iorig_aggregation_set_view(file, displacement, usable ? etype : MPI_DATATYPE_NULL,
                                   usable ? filetype : MPI_DATATYPE_NULL);
    return error;
}

#define DEFINE_PAIR(verb, direction, Buffer, Count, suffix)                                        \
    int MPI_File_##verb##_all##suffix(MPI_File handle, Buffer buffer, Count count,                 \
                                      MPI_Datatype type, MPI_Status *status) {                     \
        int error;                                                                                 \
        if (take(handle, direction, NULL, buffer, count, type, status, &error))                    \
            return error;                                                                          \
        return PMPI_File_##verb##_all##suffix(handle, buffer, count, type, status);                \
    }                                                                                              \
    int MPI_File_##verb##_at_all##suffix(MPI_File handle, MPI_Offset offset, Buffer buffer,        \
                                         Count count, MPI_Datatype type, MPI_Status *status) {     \
        int error;                                                                                 \
        if (take(handle, direction, &offset, buffer, count, type, status, &error))                 \
            return error;                                                                          \
        return PMPI_File_##verb##_at_all##suffix(handle, offset, buffer, count, type, status);     \
    }

DEFINE_PAIR(write, WRITING, const void *, int, )
DEFINE_PAIR(read, READING, void *, int, )
#if MPI_VERSION >= 4
DEFINE_PAIR(write, WRITING, const void *, MPI_Count, _c)
DEFINE_PAIR(read, READING, void *, MPI_Count, _c)
#endif

#pragma GCC visibility pop
