/* The PnetCDF backend, in IOR's layout: one variable of bytes, with a record for each block. */
#include <pnetcdf.h>

#include "engine.h"

enum { DIMENSIONS = 3 };

typedef struct {
    int id, variable;
    bool ready;
    char path[];
} ncmpi_file;

static void require(int status, const char *call, const ncmpi_file *file) {
    if (status != NC_NOERR)
        iorig_fail("%s(\"%s\") failed, %s", call, file->path, ncmpi_strerror(status));
}

#define NC(function, ...) require(function(__VA_ARGS__), #function, file)

static void *open_file(bool create, const char *path, const IOR_param_t *params) {
    ncmpi_file *file = iorig_allocate(sizeof *file + strlen(path) + 1);
    strcpy(file->path, path);
    MPI_Info hints = hints_for_open(params);
    if (create)
        NC(ncmpi_create, testComm, path, NC_CLOBBER | NC_64BIT_OFFSET, hints, &file->id);
    else
        NC(ncmpi_open, testComm, path, params->writeFile ? NC_WRITE : NC_NOWRITE, hints, &file->id);
    if (rank == 0 && params->showHints) {
        MPI_Info returned;
        NC(ncmpi_inq_file_info, file->id, &returned);
        show_returned_hints(returned);
    }
    return file;
}

static void *NCMPI_Create(char *path, IOR_param_t *params) {
    return open_file(true, path, params);
}

static void *NCMPI_Open(char *path, IOR_param_t *params) {
    return open_file(false, path, params);
}

static void define_variable(ncmpi_file *file, const IOR_param_t *params) {
    int dimensions[DIMENSIONS];
    NC(ncmpi_def_dim, file->id, "segments_times_np", NC_UNLIMITED, &dimensions[0]);
    NC(ncmpi_def_dim, file->id, "number_of_transfers", params->blockSize / params->transferSize,
       &dimensions[1]);
    NC(ncmpi_def_dim, file->id, "transfer_size", params->transferSize, &dimensions[2]);
    NC(ncmpi_def_var, file->id, "data_var", NC_BYTE, DIMENSIONS, dimensions, &file->variable);
    NC(ncmpi_enddef, file->id);
}

/* IOR does this in the first transfer, so it counts as transfer time here too. */
static void prepare(ncmpi_file *file, bool writing, const IOR_param_t *params) {
    if (writing)
        define_variable(file, params);
    else
        NC(ncmpi_inq_varid, file->id, "data_var", &file->variable);
    if (!params->collective)
        NC(ncmpi_begin_indep_data, file->id);
    file->ready = true;
}

static IOR_offset_t NCMPI_Xfer(int access, void *handle, IOR_size_t *buffer, IOR_offset_t length,
                               IOR_param_t *params) {
    ncmpi_file *file = handle;
    if (!file->ready)
        prepare(file, access == WRITE, params);
    MPI_Offset start[DIMENSIONS] = {params->offset / params->blockSize,
                                    params->offset % params->blockSize / length, 0};
    MPI_Offset count[DIMENSIONS] = {1, 1, length};
    signed char *bytes = (signed char *)buffer;
    if (access == WRITE && params->collective)
        NC(ncmpi_put_vara_schar_all, file->id, file->variable, start, count, bytes);
    else if (access == WRITE)
        NC(ncmpi_put_vara_schar, file->id, file->variable, start, count, bytes);
    else if (params->collective)
        NC(ncmpi_get_vara_schar_all, file->id, file->variable, start, count, bytes);
    else
        NC(ncmpi_get_vara_schar, file->id, file->variable, start, count, bytes);
    return length;
}

static void NCMPI_Close(void *handle, IOR_param_t *params) {
    ncmpi_file *file = handle;
    if (!params->collective)
        NC(ncmpi_end_indep_data, file->id);
    NC(ncmpi_close, file->id);
    free(file);
}

static char *NCMPI_GetVersion(void) {
    static char text[96];
    snprintf(text, sizeof text, "%s", ncmpi_inq_libvers());
    return text;
}

ior_aiori_t ncmpi_aiori = {
    .name = "NCMPI",
    .create = NCMPI_Create,
    .open = NCMPI_Open,
    .xfer = NCMPI_Xfer,
    .close = NCMPI_Close,
    .delete = POSIX_Delete,
    .get_version = NCMPI_GetVersion,
    .get_file_size = POSIX_GetFileSize,
    .statfs = aiori_posix_statfs,
    .access = aiori_posix_access,
};
