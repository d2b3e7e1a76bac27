/* IOR 3.3 backend that opens and closes an HDF5 file at each transfer, as PDI's decl_hdf5 does.
 *
 * It uses the plugin's drivers: the serial one for a file per task, and otherwise collective
 * MPI-IO without hints. What PDI takes beyond it is PDI's own cost. */
#ifdef HAVE_CONFIG_H
#include "config.h"
#endif

#include <hdf5.h>

#include "iorig-proof.h"

/* All segments lie in the dataset that IOR's HDF5 backend uses for the first. */
static const char dataset_name[] = "Dataset-0000.0000";

static bool must_create;

/* HDF5 has printed its own stack of errors by then. */
static hid_t require(hid_t result, const char *call, const char *path) {
    if (result < 0)
        iorig_fail("%s(\"%s\") failed", call, path);
    return result;
}

#define H5(function, ...) require(function(__VA_ARGS__), #function, path)

static hsize_t words_in(IOR_offset_t bytes) {
    return (hsize_t)bytes / sizeof(IOR_size_t);
}

static void open_move_close(int access, const char *path, IOR_size_t *words, IOR_offset_t offset,
                            const IOR_param_t *params) {
    hid_t driver = H5(H5Pcreate, H5P_FILE_ACCESS), mode = H5(H5Pcreate, H5P_DATASET_XFER);
    if (!params->filePerProc) {
        H5(H5Pset_fapl_mpio, driver, testComm, MPI_INFO_NULL);
        H5(H5Pset_dxpl_mpio, mode, H5FD_MPIO_COLLECTIVE);
    }
    hsize_t size = words_in(iorig_file_size(params));
    hsize_t start = words_in(offset), count = words_in(params->transferSize);
    hid_t selection = H5(H5Screate_simple, 1, &size, NULL);
    hid_t memory = H5(H5Screate_simple, 1, &count, NULL);
    hid_t file, dataset;
    if (must_create) {
        file = H5(H5Fcreate, path, H5F_ACC_TRUNC, H5P_DEFAULT, driver);
        dataset = H5(H5Dcreate2, file, dataset_name, H5T_NATIVE_LLONG, selection, H5P_DEFAULT,
                     H5P_DEFAULT, H5P_DEFAULT);
        must_create = false;
    } else {
        file = H5(H5Fopen, path, access == WRITE ? H5F_ACC_RDWR : H5F_ACC_RDONLY, driver);
        dataset = H5(H5Dopen2, file, dataset_name, H5P_DEFAULT);
    }
    H5(H5Sselect_hyperslab, selection, H5S_SELECT_SET, &start, NULL, &count, NULL);
    if (access == WRITE)
        H5(H5Dwrite, dataset, H5T_NATIVE_LLONG, memory, selection, mode, words);
    else
        H5(H5Dread, dataset, H5T_NATIVE_LLONG, memory, selection, mode, words);
    H5(H5Dclose, dataset);
    H5(H5Fclose, file);
    H5(H5Sclose, memory);
    H5(H5Sclose, selection);
    H5(H5Pclose, mode);
    H5(H5Pclose, driver);
}

/* It is proved as PDI is, so that both leave the caches in the same state for the read. */
static iorig_phase phase = {.move = open_move_close, .mover_name = "H5REOPEN"};

static void *H5REOPEN_Open(char *path, IOR_param_t *params) {
    (void)params;
    iorig_begin_phase(&phase, path);
    return &phase;
}

static void *H5REOPEN_Create(char *path, IOR_param_t *params) {
    must_create = true;
    return H5REOPEN_Open(path, params);
}

static IOR_offset_t H5REOPEN_Xfer(int access, void *handle, IOR_size_t *buffer, IOR_offset_t length,
                                  IOR_param_t *params) {
    if (!params->dryRun)
        iorig_move(handle, access, buffer, params);
    return length;
}

static void H5REOPEN_Close(void *handle, IOR_param_t *params) {
    (void)handle;
    (void)params;
    must_create = false;
}

static IOR_offset_t H5REOPEN_GetFileSize(IOR_param_t *params, MPI_Comm ranks, char *path) {
    (void)path;
    return iorig_proven_size(&phase, ranks, params);
}

static char *H5REOPEN_GetVersion(void) {
    static char text[64];
    unsigned major, minor, release;
    H5get_libversion(&major, &minor, &release);
    snprintf(text, sizeof text, "HDF5 %u.%u.%u", major, minor, release);
    return text;
}

static int H5REOPEN_CheckParams(IOR_param_t *params) {
    /* PDI starts the library before all timing too. */
    require(H5open(), "H5open", params->testFileName);
    return iorig_accepts_reopening("H5REOPEN", params);
}

static void H5REOPEN_Finalize(void) {
    iorig_end_phases(&phase);
}

ior_aiori_t h5reopen_aiori = {
    .name = "H5REOPEN",
    .create = H5REOPEN_Create,
    .open = H5REOPEN_Open,
    .xfer = H5REOPEN_Xfer,
    .close = H5REOPEN_Close,
    .delete = POSIX_Delete,
    .get_version = H5REOPEN_GetVersion,
    .get_file_size = H5REOPEN_GetFileSize,
    .statfs = aiori_posix_statfs,
    .mkdir = aiori_posix_mkdir,
    .rmdir = aiori_posix_rmdir,
    .access = aiori_posix_access,
    .stat = aiori_posix_stat,
    .finalize = H5REOPEN_Finalize,
    .check_params = H5REOPEN_CheckParams,
};
