#include "links.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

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
    ssize_t length = readlinkat(directory, path, text, PATH_MAX - 1);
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
    char now[length + 1];
    bool remains = readlinkat(name->directory, name->path, now, sizeof now) == (ssize_t)length &&
                   memcmp(now, name->data, length) == 0;
    if (!remains && has_one_name(AT_FDCWD, name->data))
        unlink(name->data);
    errno = error;
}

void link_pin(const settings *chosen, const char *text) {
    int error = errno;
    char second_name[PATH_MAX];
    if (link_target(chosen, text) != NONE &&
        snprintf(second_name, sizeof second_name, "%s.kept", text) < PATH_MAX)
        (void)!link(text, second_name);
    errno = error;
}
