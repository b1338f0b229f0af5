// usage: test_link LIBRARY NEEDED OBJECT...
// It lets tests give the linker objects of their own.
#include "apps/imageio/files.h"
#include "apps/pipelines/linker/linker.h"

#include <iostream>

int main(int argc, char **argv) try {
    const std::vector<std::string> objects(argv + 3, argv + argc);
    sylvite::io::write_file(argv[1], sylvite::linker::shared_library(objects, argv[2]));
} catch (const std::exception &error) {
    std::cerr << error.what() << '\n';
    return 1;
}
