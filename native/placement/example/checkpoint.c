/* Each rank writes a file of its own into the directory given, and says where it went. */
#include <fcntl.h>
#include <iorig_placement.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv) {
    if (argc != 3) {
        fprintf(stderr, "usage: %s DIRECTORY NAME\n", argv[0]);
        return 2;
    }
    char path[4096];
    snprintf(path, sizeof path, "%s/%s.%d", argv[1], argv[2], (int)getpid());

    /* An MPI program would pass its rank and its communicator's size. */
    iorig_placement *placement = iorig_placement_new(argv[1], 0, 0);
    if (!placement)
        return 1;
    int file = iorig_placement_open(placement, path, O_WRONLY, 0644);
    if (iorig_placement_error(placement))
        fprintf(stderr, "not placed: %s\n", iorig_placement_error(placement));
    if (file < 0 || write(file, "state\n", 6) != 6 || close(file)) {
        perror(path);
        return 1;
    }

    int target;
    if (iorig_placement_read_back(placement, path, &target, 1) > 0)
        printf("%s is on target %d\n", path, target);
    iorig_placement_free(placement);
    return 0;
}
