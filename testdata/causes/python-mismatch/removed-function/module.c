/* Spelled out as the stable ABI has it, so that no headers are needed. */
static struct { long count; void *base[4]; const char *name, *doc; long size; void *rest[5]; } definition = {1, {0}, "_C"};
void *PyModule_Create2(void *, int);
void *INIT(void) { return PyModule_Create2(&definition, 3); }

#ifdef USES
void USES(void);
void use(void) { USES(); }
#endif
