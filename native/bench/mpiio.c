/* The MPI-IO backend: explicit offsets, or a file view with -V. Same bytes as POSIX. */
#include <limits.h>

#include "engine.h"

typedef struct {
    MPI_File file;
    MPI_Datatype transfer; /* One whole transfer, so that its size need not fit an int. */
    char path[];
} mpiio_file;

static void require(int status, const char *call, const mpiio_file *file) {
    if (status == MPI_SUCCESS)
        return;
    char reason[MPI_MAX_ERROR_STRING];
    int length;
    MPI_Error_string(status, reason, &length);
    iorig_fail("%s(\"%s\") failed, %s", call, file->path, reason);
}

static int open_mode(const IOR_param_t *params) {
    bool reads = params->readFile || params->checkRead || params->checkWrite;
    int access = reads ? MPI_MODE_RDWR : MPI_MODE_WRONLY;
    return MPI_MODE_UNIQUE_OPEN | (params->writeFile ? MPI_MODE_CREATE | access : MPI_MODE_RDONLY);
}

static int tasks_per_file(const IOR_param_t *params) {
    return params->filePerProc ? 1 : params->numTasks;
}

/* Shows a task its own block of every segment. */
static void set_view(mpiio_file *file, const IOR_param_t *params) {
    int tasks = tasks_per_file(params), per_block = (int)(params->blockSize / params->transferSize);
    int per_segment = per_block * tasks, first = per_block * (effective_rank(params) % tasks);
    MPI_Datatype block;
    MPI_Type_create_subarray(1, &per_segment, &per_block, &first, MPI_ORDER_C, file->transfer,
                             &block);
    MPI_Type_commit(&block);
    require(MPI_File_set_view(file->file, 0, file->transfer, block, "native", MPI_INFO_NULL),
            "MPI_File_set_view", file);
    MPI_Type_free(&block);
}

static void *MPIIO_Open(char *path, IOR_param_t *params) {
    mpiio_file *file = iorig_allocate(sizeof *file + strlen(path) + 1);
    strcpy(file->path, path);
    require(MPI_File_open(file_ranks(params), path, open_mode(params), hints_for_open(params),
                          &file->file),
            "MPI_File_open", file);
    if (rank == 0 && params->showHints)
        show_file_hints(file->file);
    MPI_Type_contiguous((int)(params->transferSize / (IOR_offset_t)sizeof(IOR_size_t)),
                        MPI_LONG_LONG, &file->transfer);
    MPI_Type_commit(&file->transfer);
    if (params->useFileView)
        set_view(file, params);
    return file;
}

static int transfer_in_view(bool writing, mpiio_file *file, void *buffer, const IOR_param_t *params,
                            MPI_Status *status) {
    IOR_offset_t block = params->blockSize;
    IOR_offset_t segment = params->offset / (block * tasks_per_file(params));
    MPI_Offset index = (segment * block + params->offset % block) / params->transferSize;
    require(MPI_File_seek(file->file, index, MPI_SEEK_SET), "MPI_File_seek", file);
    if (writing)
        return (params->collective ? MPI_File_write_all : MPI_File_write)(file->file, buffer, 1,
                                                                          file->transfer, status);
    return (params->collective ? MPI_File_read_all : MPI_File_read)(file->file, buffer, 1,
                                                                    file->transfer, status);
}

static int transfer_at_offset(bool writing, mpiio_file *file, void *buffer,
                              const IOR_param_t *params, MPI_Status *status) {
    /* Plain bytes where they fit an int, as in IOR. */
    bool fits = params->transferSize <= INT_MAX;
    int count = fits ? (int)params->transferSize : 1;
    MPI_Datatype type = fits ? MPI_BYTE : file->transfer;
    if (writing)
        return (params->collective ? MPI_File_write_at_all : MPI_File_write_at)(
            file->file, params->offset, buffer, count, type, status);
    return (params->collective ? MPI_File_read_at_all : MPI_File_read_at)(
        file->file, params->offset, buffer, count, type, status);
}

static void MPIIO_Fsync(void *handle, IOR_param_t *params) {
    mpiio_file *file = handle;
    require(MPI_File_sync(file->file), "MPI_File_sync", file);
}

static IOR_offset_t MPIIO_Xfer(int access, void *handle, IOR_size_t *buffer, IOR_offset_t length,
                               IOR_param_t *params) {
    bool writing = access == WRITE;
    MPI_Status status;
    require((params->useFileView ? transfer_in_view : transfer_at_offset)(writing, handle, buffer,
                                                                          params, &status),
            writing ? "MPI_File_write" : "MPI_File_read", handle);
    if (writing && params->fsyncPerWrite)
        MPIIO_Fsync(handle, params);
    /* Libraries do not count the bytes of a collective call reliably. */
    MPI_Count moved = length;
    if (!params->collective)
        MPI_Get_elements_x(&status, MPI_BYTE, &moved);
    return moved;
}

static void MPIIO_Close(void *handle, IOR_param_t *params) {
    mpiio_file *file = handle;
    require(MPI_File_close(&file->file), "MPI_File_close", file);
    MPI_Type_free(&file->transfer);
    free(file);
}

static char *MPIIO_GetVersion(void) {
    static char text[32];
    int major, minor;
    MPI_Get_version(&major, &minor);
    snprintf(text, sizeof text, "(%d.%d)", major, minor);
    return text;
}

static int MPIIO_CheckParams(IOR_param_t *params) {
    if (params->transferSize / (IOR_offset_t)sizeof(IOR_size_t) > INT_MAX)
        return iorig_refuse("MPIIO needs -t below 16g");
    if (params->useFileView &&
        params->blockSize / params->transferSize > INT_MAX / tasks_per_file(params))
        return iorig_refuse("-V takes at most %d transfers in a segment; raise -t", INT_MAX);
    bool unequal_counts =
        params->randomOffset || (params->deadlineForStonewalling && !params->collective);
    if (params->fsyncPerWrite && unequal_counts && !params->filePerProc)
        return iorig_refuse("-Y is collective in MPIIO, and -z or -D would give ranks unequal "
                            "numbers of writes; use -e");
    return true;
}

ior_aiori_t mpiio_aiori = {
    .name = "MPIIO",
    .create = MPIIO_Open,
    .open = MPIIO_Open,
    .xfer = MPIIO_Xfer,
    .close = MPIIO_Close,
    .delete = POSIX_Delete,
    .get_version = MPIIO_GetVersion,
    .fsync = MPIIO_Fsync,
    .get_file_size = POSIX_GetFileSize,
    .statfs = aiori_posix_statfs,
    .access = aiori_posix_access,
    .check_params = MPIIO_CheckParams,
};
