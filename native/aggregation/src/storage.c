#include "storage.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/limits.h>
#include <linux/magic.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "arithmetic.h"

static int error_class(int number) {
    switch (number) {
    case ENOSPC:
        return MPI_ERR_NO_SPACE;
    case EDQUOT:
        return MPI_ERR_QUOTA;
    case EROFS:
        return MPI_ERR_READ_ONLY;
    case EACCES:
    case EPERM:
        return MPI_ERR_ACCESS;
    default:
        return MPI_ERR_IO;
    }
}

struct path {
    char text[32];
};

static struct path path_of(int descriptor) {
    struct path path;
    snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", descriptor);
    return path;
}

/* O_PATH costs a metadata server no open, does nothing to whatever it finds, and unlike any other
 * descriptor can be closed without dropping the process's POSIX locks on the file. */
static int point_at(const char *path) {
    return open(path, O_PATH | O_CLOEXEC);
}

static bool is_ours(const struct storage *storage, const struct stat *file) {
    return file->st_dev == storage->device && file->st_ino == storage->inode;
}

bool storage_find(struct storage *storage, const char *path, bool anchored) {
    *storage = (struct storage){
        .path = realpath(path, NULL), .block_size = 1, .anchor = -1, .descriptor = -1};
    int found = storage->path ? point_at(storage->path) : -1;
    if (found < 0)
        return false;
    struct stat file;
    struct statfs system;
    bool usable = fstat(found, &file) == 0 && S_ISREG(file.st_mode) &&
                  fstatfs(found, &system) == 0 && system.f_type != NFS_SUPER_MAGIC;
    if (usable) {
        storage->device = file.st_dev;
        storage->inode = file.st_ino;
        storage->block_size = larger(file.st_blksize, 1);
        storage->mappable = scatter_is_safe_on(system.f_type);
        storage->on_lustre = system.f_type == LUSTRE_SUPER_MAGIC;
    }
    if (usable && anchored)
        storage->anchor = found;
    else
        close(found);
    return usable;
}

bool storage_open(struct storage *storage, bool writable) {
    if (storage->descriptor >= 0)
        return true;
    int found = storage->anchor >= 0 ? storage->anchor : point_at(storage->path);
    if (found < 0)
        return false;
    /* What is opened is what was checked, whatever happens to the name in between. Even a
     * write-only file is read, if its gaps are rewritten. */
    struct stat file;
    if (fstat(found, &file) == 0 && is_ours(storage, &file))
        storage->descriptor = open(path_of(found).text, (writable ? O_RDWR : O_RDONLY) | O_CLOEXEC);
    if (found != storage->anchor)
        close(found);
    return storage->descriptor >= 0;
}

int storage_sync(struct storage *storage) {
    if (storage->dirty && fsync(storage->descriptor) != 0)
        return error_class(errno);
    storage->dirty = false;
    return MPI_SUCCESS;
}

int storage_close(struct storage *storage) {
    scatter_free(storage->scatter);
    free(storage->path);
    if (storage->anchor >= 0)
        close(storage->anchor);
    bool failed = storage->descriptor >= 0 && close(storage->descriptor) != 0;
    return failed ? error_class(errno) : MPI_SUCCESS;
}

int64_t storage_size(const struct storage *storage, int64_t if_unknown) {
    struct stat file;
    int held = storage->descriptor >= 0 ? storage->descriptor : storage->anchor;
    int failed = held >= 0 ? fstat(held, &file) : stat(storage->path, &file);
    return !failed && is_ours(storage, &file) ? file.st_size : if_unknown;
}

struct stripes storage_stripes(const struct storage *storage) {
    unsigned char *attribute = storage->path ? malloc(XATTR_SIZE_MAX) : NULL;
    ssize_t length =
        attribute ? getxattr(storage->path, "lustre.lov", attribute, XATTR_SIZE_MAX) : 0;
    struct stripes stripes = stripes_from_lustre(attribute, (size_t)larger(length, 0));
    free(attribute);
    return stripes;
}

int storage_read(const struct storage *storage, int64_t origin, struct range part, char *data) {
    while (part.start < part.end) {
        size_t wanted = (size_t)(part.end - part.start);
        ssize_t got = pread(storage->descriptor, data + part.start, wanted, origin + part.start);
        if (got == 0) {
            memset(data + part.start, 0, wanted);
            break;
        }
        if (got < 0 && errno != EINTR)
            return error_class(errno);
        part.start += larger(got, 0);
    }
    return MPI_SUCCESS;
}

void storage_read_ahead(const struct storage *storage, int64_t origin, struct range part) {
    posix_fadvise(storage->descriptor, origin + part.start, part.end - part.start,
                  POSIX_FADV_WILLNEED);
}

int storage_write(struct storage *storage, int64_t origin, struct range part, const char *data) {
    storage->dirty = true;
    while (part.start < part.end) {
        ssize_t put = pwrite(storage->descriptor, data + part.start,
                             (size_t)(part.end - part.start), origin + part.start);
        if (put == 0 || (put < 0 && errno != EINTR))
            return put == 0 ? MPI_ERR_IO : error_class(errno);
        part.start += larger(put, 0);
    }
    return MPI_SUCCESS;
}

void storage_write_behind(const struct storage *storage, int64_t origin, struct range part) {
    /* The next call may store into the rest of the last page, and would wait for it. */
    int64_t page = sysconf(_SC_PAGESIZE), start = origin + part.start;
    int64_t end = (origin + part.end) / page * page;
    if (start < end)
        sync_file_range(storage->descriptor, start, end - start, SYNC_FILE_RANGE_WRITE);
}
