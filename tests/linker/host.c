// usage: host LIBRARY
// Loads the library, and prints what its function `value` returns and then this process's mappings.
#include <dlfcn.h>
#include <stdio.h>

int host_numbers[] = {100, 200, 300};

int host_negated(int x) {
    return -x;
}

// The library has one of its own, and must keep to that.
int squared(int x) {
    return x;
}

int main(int argc, char **argv) {
    void *library = argc == 2 ? dlopen(argv[1], RTLD_NOW) : NULL;
    int (*value)(void) = library ? (int (*)(void))dlsym(library, "value") : NULL;
    FILE *mappings = fopen("/proc/self/maps", "r");
    if (!value || !mappings) {
        fprintf(stderr, "%s\n", dlerror());
        return 1;
    }
    printf("%d\n", value());
    for (char line[4096]; fgets(line, sizeof line, mappings);) {
        fputs(line, stdout);
    }
    return 0;
}
