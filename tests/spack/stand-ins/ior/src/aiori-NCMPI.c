#include <stdio.h>

struct parameters {
    long long offset;
    int numTasks;
};

int main(void) {
    struct parameters *param = &(struct parameters){.offset = 1LL << 32, .numTasks = 3};
    long long segmentPosition = 0;
    int segmentNum = 2;
    printf("record %d, start of file %d\n", segmentNum * numTasksWorld,
           (int)(param->offset - segmentPosition) == 0);
}
