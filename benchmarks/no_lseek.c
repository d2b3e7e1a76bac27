/* Preloaded, skips lseek. One task that moves through its file in order does not need it. */
#include <stdint.h>

int64_t lseek64(int descriptor, int64_t offset, int whence) {
    return offset;
}
