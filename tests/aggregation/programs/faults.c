/* Preloaded under the library, to watch its system calls or to break them. FAULT says how:
 *
 *   log       append "START END OFFSET LENGTH" for each write, "sync", "store", and "fetch" or
 *             "send" with an offset and a length, to the file FAULT_LOG
 *   reads     append "read" to that file for each read
 *   short     move at most 1000 bytes at a time
 *   corrupt   flip a byte of each write
 *   no-map    as a mapping that the kernel cannot store into
 *   beegfs    as a file system whose mappings are not coherent
 *   no-shm    as a full /dev/shm
 *   lustre    as Lustre, where every file has the layout in the file FAULT_LAYOUT */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <time.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))
#define ACTIVE(fault) is_active(fault, __builtin_return_address(0))

static bool is_active(const char *fault, void *caller) {
    Dl_info object;
    return strstr(getenv("FAULT"), fault) && dladdr(caller, &object) &&
           strstr(object.dli_fname, "iorig_aggregation");
}

static long long now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static void append(const char *format, ...) {
    FILE *log = fopen(getenv("FAULT_LOG"), "a");
    va_list values;
    va_start(values, format);
    vfprintf(log, format, values);
    va_end(values);
    fclose(log);
}

ssize_t pwrite64(int file, const void *data, size_t length, off64_t offset) {
    long long start = now();
    ssize_t done =
        REAL(pwrite64)(file, data, ACTIVE("short") && length > 1000 ? 1000 : length, offset);
    if (ACTIVE("corrupt"))
        REAL(pwrite64)(file, &(char){(char)~*(const char *)data}, 1, offset);
    if (ACTIVE("log")) {
        /* Long enough for writers that are not held back to meet. */
        usleep(20000);
        append("%lld %lld %lld %zd\n", start, now(), (long long)offset, done);
    }
    return done;
}

ssize_t pread64(int file, void *data, size_t length, off64_t offset) {
    if (ACTIVE("reads"))
        append("read\n");
    return REAL(pread64)(file, data, ACTIVE("short") && length > 1000 ? 1000 : length, offset);
}

ssize_t preadv64(int file, const struct iovec *places, int count, off64_t offset) {
    ssize_t done = REAL(preadv64)(file, places, ACTIVE("no-map") ? count / 2 : count, offset);
    /* A store reads from a file in memory, which has no name. */
    struct stat source;
    if (ACTIVE("log") && fstat(file, &source) == 0)
        append(source.st_nlink ? "fetch %lld %zd\n" : "store\n", (long long)offset, done);
    return done;
}

int fstatfs64(int file, struct statfs64 *system) {
    int failed = REAL(fstatfs64)(file, system);
    if (ACTIVE("beegfs"))
        system->f_type = 0x19830326;
    if (ACTIVE("lustre"))
        system->f_type = 0x0BD00BD0;
    return failed;
}

int fsync(int file) {
    if (ACTIVE("log"))
        append("sync\n");
    return REAL(fsync)(file);
}

int sync_file_range(int file, off64_t offset, off64_t length, unsigned flags) {
    if (ACTIVE("log"))
        append("send %lld %lld\n", (long long)offset, (long long)length);
    return REAL(sync_file_range)(file, offset, length, flags);
}

int posix_fallocate64(int file, off64_t offset, off64_t length) {
    return ACTIVE("no-shm") ? ENOSPC : REAL(posix_fallocate64)(file, offset, length);
}

ssize_t getxattr(const char *path, const char *name, void *value, size_t size) {
    if (!ACTIVE("lustre") || strcmp(name, "lustre.lov"))
        return REAL(getxattr)(path, name, value, size);
    int file = open(getenv("FAULT_LAYOUT"), O_RDONLY);
    ssize_t length = read(file, value, size);
    close(file);
    return length;
}
