/* The calls that remove or copy a name. Data placed in a directory goes with its last link. */
#undef _FORTIFY_SOURCE
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "links.h"
#include "next.h"
#include "watch.h"

HIDES(unlink)
HIDES(unlinkat)
HIDES(remove)
HIDES(rename)
HIDES(renameat)
HIDES(renameat2)
HIDES(symlink)
HIDES(symlinkat)
HIDES(readlink)
HIDES(readlinkat)

#define REMOVING(directory, path, call)                                                            \
    ({                                                                                             \
        const settings *chosen = watched_settings();                                               \
        doomed_name name;                                                                          \
        if (chosen)                                                                                \
            link_note(chosen, directory, path, &name);                                             \
        int result = call;                                                                         \
        if (chosen && result == 0)                                                                 \
            link_release(&name);                                                                   \
        result;                                                                                    \
    })

EXPORTED int unlink(const char *path) {
    return REMOVING(AT_FDCWD, path, NEXT(unlink)(path));
}

EXPORTED int unlinkat(int directory, const char *path, int flags) {
    return REMOVING(directory, path, NEXT(unlinkat)(directory, path, flags));
}

EXPORTED int remove(const char *path) {
    return REMOVING(AT_FDCWD, path, NEXT(remove)(path));
}

EXPORTED int rename(const char *from, const char *to) {
    return REMOVING(AT_FDCWD, to, NEXT(rename)(from, to));
}

EXPORTED int renameat(int from_directory, const char *from, int to_directory, const char *to) {
    return REMOVING(to_directory, to, NEXT(renameat)(from_directory, from, to_directory, to));
}

EXPORTED int renameat2(int from_directory, const char *from, int to_directory, const char *to,
                       unsigned flags) {
    __typeof__(&renameat2) next = NEXT(renameat2);
    /* With any flag, nothing is replaced: the names are exchanged, or the call fails. */
    return flags ? next(from_directory, from, to_directory, to, flags)
                 : REMOVING(to_directory, to, next(from_directory, from, to_directory, to, flags));
}

static void pin(const char *text) {
    const settings *chosen = watched_settings();
    if (chosen)
        link_pin(chosen, text);
}

EXPORTED int symlink(const char *text, const char *path) {
    pin(text);
    return NEXT(symlink)(text, path);
}

EXPORTED int symlinkat(const char *text, int directory, const char *path) {
    pin(text);
    return NEXT(symlinkat)(text, directory, path);
}

static ssize_t noted(const char *text, ssize_t length) {
    const settings *chosen = watched_settings();
    if (chosen && chosen->directories.count && length > 0)
        link_note_read(chosen, text, (size_t)length);
    return length;
}

EXPORTED ssize_t readlink(const char *path, char *text, size_t capacity) {
    return noted(text, NEXT(readlink)(path, text, capacity));
}

EXPORTED ssize_t readlinkat(int directory, const char *path, char *text, size_t capacity) {
    return noted(text, NEXT(readlinkat)(directory, path, text, capacity));
}

/* The same in programs built with _FORTIFY_SOURCE. */
EXPORTED ssize_t __readlink_chk(const char *, char *, size_t, size_t);
EXPORTED ssize_t __readlinkat_chk(int, const char *, char *, size_t, size_t);
HIDES(__readlink_chk)
HIDES(__readlinkat_chk)

ssize_t __readlink_chk(const char *path, char *text, size_t capacity, size_t room) {
    return noted(text, NEXT(__readlink_chk)(path, text, capacity, room));
}

ssize_t __readlinkat_chk(int directory, const char *path, char *text, size_t capacity,
                         size_t room) {
    return noted(text, NEXT(__readlinkat_chk)(directory, path, text, capacity, room));
}
