/* Preloaded. In files of any name that starts with "data", the first two transfers of SWAP_BYTES
 * trade places. SWAP_IN lists the calls that do so, of read, write, pread and pwrite. */
#define _GNU_SOURCE
#undef _FORTIFY_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static int swaps(const char *call, int descriptor, size_t length) {
    char calls[64], word[16], link[32], path[4096] = "";
    if (length != (size_t)atol(getenv("SWAP_BYTES")))
        return 0;
    snprintf(calls, sizeof calls, ",%s,", getenv("SWAP_IN"));
    snprintf(word, sizeof word, ",%s,", call);
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    const char *name = readlink(link, path, sizeof path - 1) > 0 ? strrchr(path, '/') : NULL;
    return strstr(calls, word) && name && strncmp(name, "/data", 5) == 0;
}

static off_t swapped(off_t offset, size_t length) {
    return offset == 0 ? (off_t)length : offset == (off_t)length ? 0 : offset;
}

/* Moves the file pointer as the call would have, and returns where the transfer goes instead. */
static off_t advance(int descriptor, size_t length) {
    return swapped(lseek(descriptor, (off_t)length, SEEK_CUR) - (off_t)length, length);
}

ssize_t read(int descriptor, void *bytes, size_t length) {
    return swaps("read", descriptor, length)
               ? syscall(SYS_pread64, descriptor, bytes, length, advance(descriptor, length))
               : syscall(SYS_read, descriptor, bytes, length);
}

ssize_t write(int descriptor, const void *bytes, size_t length) {
    return swaps("write", descriptor, length)
               ? syscall(SYS_pwrite64, descriptor, bytes, length, advance(descriptor, length))
               : syscall(SYS_write, descriptor, bytes, length);
}

ssize_t pread(int descriptor, void *bytes, size_t length, off_t offset) {
    return syscall(SYS_pread64, descriptor, bytes, length,
                   swaps("pread", descriptor, length) ? swapped(offset, length) : offset);
}

ssize_t pwrite(int descriptor, const void *bytes, size_t length, off_t offset) {
    return syscall(SYS_pwrite64, descriptor, bytes, length,
                   swaps("pwrite", descriptor, length) ? swapped(offset, length) : offset);
}
