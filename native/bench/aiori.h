/* IOR 3.3's backend interface, as far as our backends use it. */
#ifndef IORIG_AIORI_H
#define IORIG_AIORI_H

#include <stdint.h>
#include <sys/stat.h>

#include "ior.h"
#include "option.h"

typedef struct {
    uint64_t f_bsize;
    uint64_t f_blocks;
    uint64_t f_bfree;
    uint64_t f_files;
    uint64_t f_ffree;
} ior_aiori_statfs_t;

typedef struct ior_aiori {
    char *name;
    void *(*create)(char *path, IOR_param_t *params);
    int (*mknod)(char *path);
    void *(*open)(char *path, IOR_param_t *params);
    /* Moves `length` bytes at params->offset, and returns how many it moved. */
    IOR_offset_t (*xfer)(int access, void *handle, IOR_size_t *buffer, IOR_offset_t length,
                         IOR_param_t *params);
    void (*close)(void *handle, IOR_param_t *params);
    void (*delete)(char *path, IOR_param_t *params);
    char *(*get_version)(void);
    void (*fsync)(void *handle, IOR_param_t *params);
    /* Collective. With a file per process it returns their sum. */
    IOR_offset_t (*get_file_size)(IOR_param_t *params, MPI_Comm ranks, char *path);
    int (*statfs)(const char *path, ior_aiori_statfs_t *result, IOR_param_t *params);
    int (*mkdir)(const char *path, mode_t mode, IOR_param_t *params);
    int (*rmdir)(const char *path, IOR_param_t *params);
    int (*access)(const char *path, int mode, IOR_param_t *params);
    int (*stat)(const char *path, struct stat *result, IOR_param_t *params);

    /* The rest may be NULL. */
    void (*finalize)(void);
    /* Allocates the backend's options, as a copy of `initial` if given, and their table. */
    option_help *(*get_options)(void **backend_options, void *initial);
    /* Called on every rank, before any timing. Returns 0 for invalid parameters. */
    int (*check_params)(IOR_param_t *params);
} ior_aiori_t;

extern ior_aiori_t posix_aiori, pdi_aiori, mpiio_aiori, hdf5_aiori, ncmpi_aiori, adios2_aiori,
    master_aiori, h5reopen_aiori;

/* The backend of that name, in any letter case, or NULL. */
const ior_aiori_t *aiori_select(const char *api);

/* The handle is an allocated int, and params->backend_options must start with an int that asks
 * for direct I/O. */
void *POSIX_Create(char *path, IOR_param_t *params);
void *POSIX_Open(char *path, IOR_param_t *params);
int POSIX_Mknod(char *path);
void POSIX_Delete(char *path, IOR_param_t *params);
IOR_offset_t POSIX_GetFileSize(IOR_param_t *params, MPI_Comm ranks, char *path);

int aiori_posix_statfs(const char *path, ior_aiori_statfs_t *result, IOR_param_t *params);
int aiori_posix_mkdir(const char *path, mode_t mode, IOR_param_t *params);
int aiori_posix_rmdir(const char *path, IOR_param_t *params);
int aiori_posix_access(const char *path, int mode, IOR_param_t *params);
int aiori_posix_stat(const char *path, struct stat *result, IOR_param_t *params);

#endif
