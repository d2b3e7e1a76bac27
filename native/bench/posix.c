/* The POSIX backend, and the calls that IOR lends to other backends. */
#include <fcntl.h>
#include <sys/statvfs.h>

#include "engine.h"

typedef struct {
    int direct_io;
} posix_options;

/* Other backends take it for the plain int that IOR's handle is. */
typedef struct {
    int descriptor;
    char path[];
} posix_file;

static void *open_file(const char *path, int flags, const IOR_param_t *params) {
    if (*(const int *)params->backend_options)
        flags |= O_DIRECT;
    posix_file *file = iorig_allocate(sizeof *file + strlen(path) + 1);
    strcpy(file->path, path);
    file->descriptor = open(path, flags, 0664);
    if (file->descriptor < 0)
        iorig_fail_call(flags & O_DIRECT ? "open with O_DIRECT" : "open", path, errno);
    return file;
}

void *POSIX_Create(char *path, IOR_param_t *params) {
    return open_file(path, O_CREAT | O_RDWR, params);
}

void *POSIX_Open(char *path, IOR_param_t *params) {
    return open_file(path, O_RDWR, params);
}

static IOR_offset_t POSIX_Xfer(int access, void *handle, IOR_size_t *buffer, IOR_offset_t length,
                               IOR_param_t *params) {
    posix_file *file = handle;
    bool writing = access == WRITE;
    int64_t result =
        iorig_transfer(writing, file->descriptor, (char *)buffer, length, params->offset);
    iorig_conclude_transfer(writing, file->descriptor, file->path, result, length, params);
    return length;
}

static void POSIX_Fsync(void *handle, IOR_param_t *params) {
    posix_file *file = handle;
    iorig_fsync(file->descriptor, file->path);
}

static void POSIX_Close(void *handle, IOR_param_t *params) {
    posix_file *file = handle;
    if (close(file->descriptor) != 0)
        iorig_fail_call("close", file->path, errno);
    free(file);
}

int POSIX_Mknod(char *path) {
    return mknod(path, S_IFREG | S_IRUSR, 0);
}

void POSIX_Delete(char *path, IOR_param_t *params) {
    if (unlink(path) != 0)
        iorig_fail_call("unlink", path, errno);
}

IOR_offset_t POSIX_GetFileSize(IOR_param_t *params, MPI_Comm ranks, char *path) {
    struct stat status;
    if (stat(path, &status) != 0)
        iorig_fail_call("stat", path, errno);
    IOR_offset_t own = status.st_size, size, largest;
    MPI_Allreduce(&own, &size, 1, MPI_LONG_LONG, params->filePerProc ? MPI_SUM : MPI_MIN, ranks);
    MPI_Allreduce(&own, &largest, 1, MPI_LONG_LONG, MPI_MAX, ranks);
    if (rank == 0 && !params->filePerProc && size != largest)
        printf("ior WARNING: inconsistent file size by different tasks.\n");
    return size;
}

int aiori_posix_statfs(const char *path, ior_aiori_statfs_t *result, IOR_param_t *params) {
    struct statvfs usage;
    if (statvfs(path, &usage) != 0)
        return -1;
    *result = usage_of(&usage);
    return 0;
}

int aiori_posix_mkdir(const char *path, mode_t mode, IOR_param_t *params) {
    return mkdir(path, mode);
}

int aiori_posix_rmdir(const char *path, IOR_param_t *params) {
    return rmdir(path);
}

int aiori_posix_access(const char *path, int mode, IOR_param_t *params) {
    return access(path, mode);
}

int aiori_posix_stat(const char *path, struct stat *result, IOR_param_t *params) {
    return stat(path, result);
}

static char *POSIX_GetVersion(void) {
    return "";
}

static option_help *POSIX_Options(void **backend_options, void *initial) {
    posix_options defaults = {0};
    posix_options *options = iorig_copy(initial ? initial : &defaults, sizeof defaults);
    *backend_options = options;
    option_help table[] = {
        {0, "posix.odirect", "open files with O_DIRECT", OPTION_FLAG, 'd', &options->direct_io},
        LAST_OPTION};
    return iorig_copy(table, sizeof table);
}

ior_aiori_t posix_aiori = {
    .name = "POSIX",
    .create = POSIX_Create,
    .open = POSIX_Open,
    .xfer = POSIX_Xfer,
    .close = POSIX_Close,
    .delete = POSIX_Delete,
    .get_version = POSIX_GetVersion,
    .fsync = POSIX_Fsync,
    .get_file_size = POSIX_GetFileSize,
    .statfs = aiori_posix_statfs,
    .access = aiori_posix_access,
    .get_options = POSIX_Options,
};
