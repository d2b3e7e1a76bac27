/* The combinations that IOR 3.3.0 refuses or resets, and a few that it gets wrong. */
#include <libgen.h>
#include <limits.h>

#include "engine.h"

static bool check_sizes(IOR_param_t *params) {
    IOR_offset_t block = params->blockSize, transfer = params->transferSize;
    IOR_offset_t word = sizeof(IOR_size_t), *total = &params->expectedAggFileSize;
    if (transfer <= 0 || transfer % word != 0)
        return iorig_refuse("-t must be a positive multiple of 8 bytes, not %lld", transfer);
    if (block < transfer || block % transfer != 0)
        return iorig_refuse("-b (%lld) must be a positive multiple of -t (%lld)", block, transfer);
    if (params->segmentCount < 1)
        return iorig_refuse("-s must be at least 1, not %lld", params->segmentCount);
    if (__builtin_mul_overflow(block, params->segmentCount, total) ||
        __builtin_mul_overflow(*total, params->numTasks, total))
        return iorig_refuse("-b times -s times the tasks must stay below 8 EiB");
    if (params->repetitions < 1)
        return iorig_refuse("-i must be at least 1, not %d", params->repetitions);
    if (params->deadlineForStonewalling < 0 || params->taskPerNodeOffset < 0)
        return iorig_refuse("-D and -Q must not be negative");
    return true;
}

static bool choose_pattern(IOR_param_t *params) {
    const char *name = params->buffer_type;
    params->storeFileOffset = strcmp(name, "o") == 0 || strcmp(name, "offset") == 0;
    if (!params->storeFileOffset && strcmp(name, "t") != 0 && strcmp(name, "timestamp") != 0)
        return iorig_refuse("-l takes timestamp or offset (t or o), not \"%s\"", name);
    /* The offset is in the odd words. */
    if (params->storeFileOffset && params->transferSize < 2 * (IOR_offset_t)sizeof(IOR_size_t))
        return iorig_refuse("-l offset needs a -t of at least 16 bytes");
    return true;
}

static void reset_idle_flags(IOR_param_t *params) {
    if (uses_container(params)) {
        iorig_reset(&params->fsync, "fsync() not supported in selected backend");
        iorig_reset(&params->fsyncPerWrite, "fsync() not supported in selected backend");
    }
    if (!uses_api(params, "MPIIO"))
        iorig_reset(&params->useFileView, "file view only available in MPIIO");
    if (uses_api(params, "POSIX")) {
        iorig_reset(&params->showHints, "hints not available in POSIX");
        iorig_reset(&params->collective, "collective not available in POSIX");
    }
}

static bool check_combinations(const IOR_param_t *params) {
    bool checks = params->checkRead || params->checkWrite;
    if (checks && !params->writeFile && !params->setTimeStampSignature)
        return iorig_refuse(
            "-R and -W need -w, or -G with the signature the file was written with");
    if (params->filePerProc && uses_api(params, "NCMPI"))
        return iorig_refuse("file-per-proc not available in NCMPI; drop -F");
    if (!params->randomOffset)
        return true;
    if (params->checkRead)
        return iorig_refuse("-z does not go with -R; check with -W");
    if (params->storeFileOffset)
        return iorig_refuse("-z does not go with -l offset; drop one");
    if (params->reorderTasks && !params->filePerProc)
        return iorig_refuse("-z does not go with -C on a shared file; drop one, or add -F");
    if (uses_container(params))
        return iorig_refuse("random offset not available with %s; drop -z", params->api);
    if (uses_api(params, "MPIIO") && (params->collective || params->useFileView))
        return iorig_refuse("-z does not go with -c or -V in MPIIO; drop one");
    return true;
}

static bool check_wear_out(IOR_param_t *params) {
    const char *status = params->stoneWallingStatusFile;
    if (params->stoneWallingWearOut && !params->deadlineForStonewalling)
        return iorig_refuse("stoneWallingWearOut needs a time limit; add -D");
    if ((params->stoneWallingWearOut || status) && params->randomOffset && !params->filePerProc)
        return iorig_refuse("-z gives tasks unequal shares of a shared file, so wear-out cannot "
                            "level them; add -F");
    if (status == NULL)
        return true;
    if (!params->keepFile)
        return iorig_refuse("stoneWallingStatusFile serves a later run on the same data; add -k");
    if (params->writeFile)
        return params->stoneWallingWearOut ||
               iorig_refuse("a write keeps a stoneWallingStatusFile only with wear-out; add -O "
                            "stoneWallingWearOut=1");
    if (params->randomOffset && !params->setTimeStampSignature)
        return iorig_refuse("-z finds what an earlier run wrote only with that run's -G");
    params->stoneWallingWearOutIterations =
        load_status(status, params->blockSize / params->transferSize * params->segmentCount);
    return params->stoneWallingWearOutIterations > 0;
}

char *test_directory(const IOR_param_t *params) {
    char *path = iorig_copy(params->testFileName, strlen(params->testFileName) + 1);
    char *directory = realpath(dirname(path), NULL);
    int error = errno;
    free(path);
    errno = error;
    return directory;
}

static bool check_test_file(const IOR_param_t *params) {
    const char *path = params->testFileName, *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    if (*name == '\0' || strlen(path) + sizeof ".00000000" > PATH_MAX)
        return iorig_refuse("-o must name a file, in under %d bytes: \"%.200s\"", PATH_MAX - 9,
                            path);
    if (strchr(name, '@') != NULL)
        return iorig_refuse("-o takes one name, not IOR's a@b list: \"%s\"", path);

    int error = 0;
    if (rank == 0) {
        char *directory = test_directory(params);
        error = directory ? 0 : errno;
        free(directory);
    }
    MPI_Bcast(&error, 1, MPI_INT, 0, testComm);
    if (error != 0)
        return iorig_refuse("rank 0: the folder of \"%s\" must exist: errno %d, %s", path, error,
                            strerror(error));
    return true;
}

bool validate(IOR_param_t *params) {
    if (!params->writeFile && !params->readFile && !params->checkWrite && !params->checkRead)
        params->writeFile = params->readFile = true;
    reset_idle_flags(params);
    return check_sizes(params) && choose_pattern(params) && check_combinations(params) &&
           check_wear_out(params) && check_test_file(params) &&
           (params->backend->check_params == NULL || params->backend->check_params(params));
}
