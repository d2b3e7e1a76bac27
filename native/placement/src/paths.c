#include "paths.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool append_path(char *absolute, const char *path) {
    size_t length = *path == '/' || !absolute[1] ? 0 : strlen(absolute);
    while (*path) {
        size_t part = (size_t)(strchrnul(path, '/') - path);
        if (part == 2 && path[0] == '.' && path[1] == '.') {
            while (length && absolute[--length] != '/')
                continue;
        } else if (part > 1 || (part == 1 && *path != '.')) {
            if (length + part + 2 > PATH_MAX)
                return false;
            absolute[length++] = '/';
            memcpy(absolute + length, path, part);
            length += part;
        }
        path += part + (path[part] == '/');
    }
    strcpy(absolute + length, length ? "" : "/");
    return true;
}

bool join_to_working_directory(const char *path, char *absolute) {
    return (*path == '/' || getcwd(absolute, PATH_MAX)) && append_path(absolute, path);
}

bool resolve_links(const char *absolute, char *real) {
    char existing[PATH_MAX];
    strcpy(existing, absolute);
    while (!realpath(*existing ? existing : "/", real)) {
        if (!*existing)
            return false;
        *strrchr(existing, '/') = '\0';
    }
    const char *rest = absolute + strlen(existing);
    return append_path(real, rest + (*rest == '/'));
}

bool is_below(const char *path, const char *directory) {
    size_t length = directory[1] ? strlen(directory) : 0;
    return strncmp(path, directory, length) == 0 && path[length] == '/' && path[length + 1];
}
