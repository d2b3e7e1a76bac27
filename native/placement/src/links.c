#include "links.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define KEPT_SUFFIX ".kept"

/* By hash, the links that this process has read. A collision only keeps data that could go. */
static atomic_bool was_read[1 << 16];

static atomic_bool *read_mark(const char *text) {
    return &was_read[hash_of(text) % COUNT_OF(was_read)];
}

/* Past the hook, which is for the program's reads. */
static ssize_t read_text(int directory, const char *path, char *text, size_t capacity) {
    return syscall(SYS_readlinkat, directory, path, text, capacity);
}

int link_target(const settings *chosen, const char *text) {
    const char *name = base_name(text);
    if (name == text || strncmp(name, DATA_PREFIX, strlen(DATA_PREFIX)))
        return NONE;
    size_t length = (size_t)(name - text) - 1;
    for (int i = 0; i < chosen->directories.count; i++) {
        const char *directory = chosen->directories.items[i];
        if (strlen(directory) == length && memcmp(directory, text, length) == 0)
            return i;
    }
    return NONE;
}

int link_read(const settings *chosen, int directory, const char *path, char text[PATH_MAX]) {
    ssize_t length = read_text(directory, path, text, PATH_MAX - 1);
    text[length > 0 ? length : 0] = '\0';
    return link_target(chosen, text);
}

static bool has_one_name(int directory, const char *path) {
    struct stat status;
    return fstatat(directory, path, &status, AT_SYMLINK_NOFOLLOW) == 0 && status.st_nlink == 1;
}

void link_note(const settings *chosen, int directory, const char *path, doomed_name *name) {
    int error = errno;
    name->directory = directory;
    name->path = path;
    if (!chosen->directories.count || link_read(chosen, directory, path, name->data) == NONE ||
        !has_one_name(directory, path))
        *name->data = '\0';
    errno = error;
}

void link_release(const doomed_name *name) {
    if (!*name->data)
        return;
    int error = errno;
    size_t length = strlen(name->data);
    char now[length + sizeof KEPT_SUFFIX];
    bool remains = read_text(name->directory, name->path, now, sizeof now) == (ssize_t)length &&
                   memcmp(now, name->data, length) == 0;
    strcpy(stpcpy(now, name->data), KEPT_SUFFIX);
    if (!remains && !*read_mark(name->data) && access(now, F_OK))
        unlink(name->data);
    errno = error;
}

void link_pin(const settings *chosen, const char *text) {
    if (link_target(chosen, text) == NONE)
        return;
    int error = errno;
    char marker[strlen(text) + sizeof KEPT_SUFFIX];
    strcpy(stpcpy(marker, text), KEPT_SUFFIX);
    mknod(marker, S_IFREG | S_IRUSR | S_IWUSR, 0);
    errno = error;
}

void link_note_read(const settings *chosen, const char *bytes, size_t length) {
    char text[length + 1];
    *(char *)mempcpy(text, bytes, length) = '\0';
    if (link_target(chosen, text) != NONE)
        *read_mark(text) = true;
}
