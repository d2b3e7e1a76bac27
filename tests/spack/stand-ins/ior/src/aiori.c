#include "aiori.h"

ior_aiori_t *available_aiori[] = {&dummy_aiori,
#ifdef USE_RADOS_AIORI
                                  &rados_aiori,
#endif
                                  0};
