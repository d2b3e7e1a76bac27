/* The HDF5 backend, in IOR's layout: one dataset of 64-bit words for each segment. */
#include <hdf5.h>

#include "engine.h"

typedef struct {
    hid_t file, transfer_mode, memory;
    IOR_offset_t segment; /* Whose dataset is open, or -1. */
    hid_t dataset, selection;
    char path[];
} hdf5_file;

/* HDF5 has printed its own stack of errors by then. */
static hid_t require(hid_t result, const char *call, const hdf5_file *file) {
    if (result < 0)
        iorig_fail("%s(\"%s\") failed", call, file->path);
    return result;
}

#define H5(function, ...) require(function(__VA_ARGS__), #function, file)

static hsize_t words_in(IOR_offset_t bytes) {
    return (hsize_t)bytes / sizeof(IOR_size_t);
}

static void *open_file(bool create, const char *path, const IOR_param_t *params) {
    hdf5_file *file = iorig_allocate(sizeof *file + strlen(path) + 1);
    strcpy(file->path, path);
    file->segment = -1;

    hid_t access = H5(H5Pcreate, H5P_FILE_ACCESS);
    H5(H5Pset_fapl_mpio, access, file_ranks(params), hints_for_open(params));
    if (create)
        file->file = H5(H5Fcreate, path, H5F_ACC_TRUNC, H5P_DEFAULT, access);
    else
        file->file = H5(H5Fopen, path, params->writeFile ? H5F_ACC_RDWR : H5F_ACC_RDONLY, access);
    if (rank == 0 && params->showHints) {
        void *mpi_file;
        H5(H5Fget_vfd_handle, file->file, access, &mpi_file);
        show_file_hints(*(MPI_File *)mpi_file);
    }
    H5(H5Pclose, access);

    file->transfer_mode = H5(H5Pcreate, H5P_DATASET_XFER);
    H5(H5Pset_dxpl_mpio, file->transfer_mode,
       params->collective ? H5FD_MPIO_COLLECTIVE : H5FD_MPIO_INDEPENDENT);
    hsize_t words = words_in(params->transferSize);
    file->memory = H5(H5Screate_simple, 1, &words, NULL);
    return file;
}

static void *HDF5_Create(char *path, IOR_param_t *params) {
    return open_file(true, path, params);
}

static void *HDF5_Open(char *path, IOR_param_t *params) {
    return open_file(false, path, params);
}

static void leave_segment(hdf5_file *file) {
    if (file->segment < 0)
        return;
    H5(H5Sclose, file->selection);
    H5(H5Dclose, file->dataset);
}

static void enter_segment(hdf5_file *file, bool create, IOR_offset_t segment, hsize_t words) {
    char name[48];
    snprintf(name, sizeof name, "Dataset-0000.%04lld", segment);
    file->segment = segment;
    if (create) {
        file->selection = H5(H5Screate_simple, 1, &words, NULL);
        file->dataset = H5(H5Dcreate2, file->file, name, H5T_NATIVE_LLONG, file->selection,
                           H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    } else {
        file->dataset = H5(H5Dopen2, file->file, name, H5P_DEFAULT);
        file->selection = H5(H5Dget_space, file->dataset);
    }
}

static IOR_offset_t HDF5_Xfer(int access, void *handle, IOR_size_t *buffer, IOR_offset_t length,
                              IOR_param_t *params) {
    hdf5_file *file = handle;
    IOR_offset_t segment_size = params->blockSize * (params->filePerProc ? 1 : params->numTasks);
    if (file->segment != params->offset / segment_size) {
        leave_segment(file);
        enter_segment(file, access == WRITE, params->offset / segment_size, words_in(segment_size));
    }
    hsize_t start = words_in(params->offset % segment_size), one = 1, words = words_in(length);
    H5(H5Sselect_hyperslab, file->selection, H5S_SELECT_SET, &start, NULL, &one, &words);
    if (access == WRITE)
        H5(H5Dwrite, file->dataset, H5T_NATIVE_LLONG, file->memory, file->selection,
           file->transfer_mode, buffer);
    else
        H5(H5Dread, file->dataset, H5T_NATIVE_LLONG, file->memory, file->selection,
           file->transfer_mode, buffer);
    return length;
}

static void HDF5_Close(void *handle, IOR_param_t *params) {
    hdf5_file *file = handle;
    leave_segment(file);
    H5(H5Sclose, file->memory);
    H5(H5Pclose, file->transfer_mode);
    H5(H5Fclose, file->file);
    free(file);
}

static char *HDF5_GetVersion(void) {
    static char text[64];
    unsigned major, minor, release;
    H5get_libversion(&major, &minor, &release);
    snprintf(text, sizeof text, "%u.%u.%u (Parallel)", major, minor, release);
    return text;
}

ior_aiori_t hdf5_aiori = {
    .name = "HDF5",
    .create = HDF5_Create,
    .open = HDF5_Open,
    .xfer = HDF5_Xfer,
    .close = HDF5_Close,
    .delete = POSIX_Delete,
    .get_version = HDF5_GetVersion,
    .get_file_size = POSIX_GetFileSize,
    .statfs = aiori_posix_statfs,
    .access = aiori_posix_access,
};
