/* A test double for Lustre's client, so that failures can be staged. It shares no definition with
 * the library. tests/lustre/test_libraries.py has the real thing.
 *
 * In the folder MOCK_LUSTRE: ost-N holds "ERRNO STATE PERCENT_FREE", ost-N.nid the server's
 * address, and layout-INODE a file's lustre.lov. MOCK_LUSTRE_RELEASE is the N of Lustre 2.N. */
#undef _FORTIFY_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

enum { OSTS = 8, DEFAULT_OST = 99, MOST_OSTS = 64, DELAY = O_NOCTTY | FASYNC };

#define AT(type, bytes, offset) (*(type *)((char *)(bytes) + (offset)))

static int failing(int error) {
    errno = error;
    return -1;
}

static int release(void) {
    const char *minor = getenv("MOCK_LUSTRE_RELEASE");
    return minor ? atoi(minor) : 17;
}

static ssize_t load(const char *format, unsigned long number, void *into, size_t capacity) {
    char path[4096];
    snprintf(path, sizeof path, format, getenv("MOCK_LUSTRE"), number);
    int file = (int)syscall(SYS_openat, AT_FDCWD, path, O_RDONLY);
    ssize_t length = file < 0 ? failing(ENODATA) : read(file, into, capacity);
    if (file >= 0)
        close(file);
    return length;
}

static int store_layout(int file, uint32_t stripe_size, int count, const char *stripes) {
    char bytes[32 + 24 * MOST_OSTS] = {0}, path[4096], draft[4200];
    AT(uint32_t, bytes, 0) = 0x0BD10BD0;
    AT(uint32_t, bytes, 24) = stripe_size;
    AT(uint16_t, bytes, 28) = (uint16_t)count;
    memcpy(bytes + 32, stripes, 24 * (size_t)count);
    struct stat status;
    fstat(file, &status);
    snprintf(path, sizeof path, "%s/layout-%lu", getenv("MOCK_LUSTRE"), status.st_ino);
    snprintf(draft, sizeof draft, "%s.%d", path, gettid());
    int record = (int)syscall(SYS_openat, AT_FDCWD, draft, O_WRONLY | O_CREAT, 0666);
    int written = write(record, bytes, 32 + 24 * (size_t)count) > 0 && link(draft, path) == 0;
    close(record);
    syscall(SYS_unlinkat, AT_FDCWD, draft, 0);
    return written ? 0 : failing(EEXIST);
}

int openat(int directory, const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    mode_t mode = va_arg(rest, mode_t);
    va_end(rest);
    char address[4096], stripe[24] = {0}, end;
    unsigned index;
    const char *connection = release() < 12
                                 ? "/proc/fs/lustre/osc/my-fs-OST%4x-osc-ffff01/ost_conn_uui%c"
                                 : "/sys/fs/lustre/osc/my-fs-OST%4x-osc-ffff01/ost_conn_uui%c";
    if (sscanf(path, connection, &index, &end) == 2) {
        snprintf(address, sizeof address, "%s/ost-%u.nid", getenv("MOCK_LUSTRE"), index);
        path = address;
    }
    int file = (int)syscall(SYS_openat, directory, path, flags, mode), error = errno;
    AT(uint32_t, stripe, 20) = DEFAULT_OST;
    if (file >= 0 && flags & O_ACCMODE && (flags & DELAY) != DELAY && strstr(path, "/watched/"))
        store_layout(file, 1 << 20, 1, stripe);
    if (file >= 0 && flags & O_EXCL && getenv("MOCK_LUSTRE_WAITS_FOR_A_PEER"))
        for (int tries = 0; tries < 6000 && fgetxattr(file, "", stripe, 1) < 0; tries++)
            usleep(10000);
    errno = error;
    return file;
}

int open(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    mode_t mode = va_arg(rest, mode_t);
    va_end(rest);
    return openat(AT_FDCWD, path, flags, mode);
}

int open64(const char *path, int flags, ...) __attribute__((alias("open")));

/* The next file may get the same inode. */
int unlink(const char *path) {
    struct stat status;
    char record[4096];
    if (stat(path, &status) == 0) {
        snprintf(record, sizeof record, "%s/layout-%lu", getenv("MOCK_LUSTRE"), status.st_ino);
        syscall(SYS_unlinkat, AT_FDCWD, record, 0);
    }
    return (int)syscall(SYS_unlinkat, AT_FDCWD, path, 0);
}

static int target_status(void *request) {
    if (AT(uint32_t, request, 0) != 592 || AT(uint32_t, request, 4) != 0x00010004 ||
        AT(uint32_t, request, 480) != 144 || AT(uint32_t, request, 496) != 40 ||
        AT(uint32_t, request, 512) != 4 || AT(uint32_t, request, 528) != 4 ||
        !(AT(uint32_t, request, 576) & 2))
        return failing(EINVAL);
    uint32_t index = AT(uint32_t, request, 584);
    char text[64] = "";
    unsigned error, state, free_percent;
    if (load("%s/ost-%lu", index, text, sizeof text - 1) < 0)
        return failing(index < MOST_OSTS ? EAGAIN : ENODEV);
    sscanf(text, "%u %u %u", &error, &state, &free_percent);
    void *status = AT(void *, request, 488);
    AT(uint64_t, status, 8) = 100;
    AT(uint64_t, status, 24) = free_percent;
    AT(uint32_t, status, 88) = 1 << 20;
    AT(uint32_t, status, 104) = state;
    return error ? failing((int)error) : 0;
}

static int set_layout(int file, char *request) {
    int count = AT(uint16_t, request, 28);
    char text[64];
    if (AT(uint32_t, request, 0) != 0x0BD50BD0 ||
        AT(uint16_t, request, 30) != AT(uint32_t, request, 48 + 20))
        return failing(EINVAL);
    for (int i = 0; i < count; i++)
        if (load("%s/ost-%lu", AT(uint32_t, request, 48 + 24 * i + 20), text, sizeof text) < 0)
            return failing(EINVAL);
    if (getenv("MOCK_LUSTRE_DISOBEYS"))
        AT(uint32_t, request, 48 + 20) = DEFAULT_OST;
    return store_layout(file, AT(uint32_t, request, 24), count, request + 48);
}

/* From 2.15 there is a new number, and from 2.16 the old one leaves a line in the kernel's log. */
static int client_name(bool by_old_number, char *name) {
    if (getenv("MOCK_LUSTRE_HAS_NO_NAME") || (!by_old_number && release() < 15))
        return failing(ENOTTY);
    if (by_old_number && release() >= 16)
        fputs("mock Lustre: deprecated ioctl\n", stderr);
    return !strcpy(name, "my-fs-clilov-ffff01");
}

int ioctl(int file, unsigned long command, ...) {
    va_list rest;
    va_start(rest, command);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    switch ((uint32_t)command) {
    case 0x4008669a:
        return set_layout(file, argument);
    case 0xc00866a4:
        return target_status(argument);
    case 0x800866a8:
        return !(*(int *)argument = OSTS);
    case 0x8080667f:
        return client_name(false, argument);
    case 0xc0086683:
        return client_name(true, argument);
    default:
        return (int)syscall(SYS_ioctl, file, command, argument);
    }
}

int fstatfs(int file, struct statfs *status) {
    int result = (int)syscall(SYS_fstatfs, file, status);
    char link[64], path[4096] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    if (readlink(link, path, sizeof path - 1) > 0 && strstr(path, "/watched"))
        status->f_type = 0x0BD00BD0;
    return result;
}

ssize_t fgetxattr(int file, const char *name, void *value, size_t capacity) {
    struct stat status;
    return fstat(file, &status) ? -1 : load("%s/layout-%lu", status.st_ino, value, capacity);
}

ssize_t getxattr(const char *path, const char *name, void *value, size_t capacity) {
    struct stat status;
    return stat(path, &status) ? -1 : load("%s/layout-%lu", status.st_ino, value, capacity);
}
