/* Linked with the stand-in's sources, makes a shared library that answers as release 9.8.7. */
int PDI_version(unsigned long *provided, unsigned long expected) {
    *provided = 0x09080700;
    return 0;
}
