typedef struct {
    const char *name;
} ior_aiori_t;

extern ior_aiori_t dummy_aiori;
