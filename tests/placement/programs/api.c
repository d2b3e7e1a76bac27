/* api DIRECTORY RANK RANKS STEP...: a step is NAME=VALUE, own:PATH, shared:PATH or remove:PATH. */
#include <fcntl.h>
#include <iorig_placement.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void print_error(const iorig_placement *placement) {
    if (iorig_placement_error(placement))
        printf("error: %s\n", iorig_placement_error(placement));
}

static int finish(iorig_placement *placement, const char *path, int file) {
    print_error(placement);
    if (file < 0 || write(file, path, strlen(path)) < 0 || close(file))
        return -1;
    int targets[8], count = iorig_placement_read_back(placement, path, targets, 8);
    for (int i = 0; i < count; i++)
        printf(i ? ",%d" : "%d", targets[i]);
    puts("");
    return 0;
}

int main(int count, char **words) {
    int ranks = atoi(words[3]), result = 0;
    iorig_placement *placement = iorig_placement_new(words[1], atoi(words[2]), ranks);
    for (int i = 4; i < count && result == 0; i++) {
        char *step = words[i], *rest = step + strcspn(step, "=:");
        *rest++ = '\0';
        if (strcmp(step, "own") == 0)
            result = finish(placement, rest, iorig_placement_open(placement, rest, O_WRONLY, 0644));
        else if (strcmp(step, "shared") == 0)
            result = finish(placement, rest,
                            iorig_placement_open_shared(placement, rest, O_WRONLY, 0644, ranks));
        else if (strcmp(step, "remove") == 0)
            result = iorig_placement_remove(placement, rest);
        else if (iorig_placement_set(placement, step, rest))
            print_error(placement);
    }
    iorig_placement_free(placement);
    return result != 0;
}
