// sylvite-describe writes the files that follow from the operators' descriptions.
#include "apps/describe/writers.h"
#include "runtime/catalogue/description/manual.h"

#include <fstream>
#include <iostream>
#include <map>
#include <span>

int main(int argc, char **argv) try {
    const std::map<std::string, std::string (*)()> writers{
        {"c-header", sylvite::c_header},           {"cpp-header", sylvite::cpp_header},
        {"entry-points", sylvite::c_entry_points}, {"exports", sylvite::exports},
        {"manual", sylvite::markdown_manual},      {"python", sylvite::python_module}};
    const std::span arguments(argv, argc);
    if (argc != 3 || !writers.contains(arguments[1])) {
        std::cerr << "usage: sylvite-describe "
                     "c-header|cpp-header|entry-points|exports|manual|python FILE\n";
        return 2;
    }
    std::ofstream file;
    file.exceptions(std::ios::failbit | std::ios::badbit);
    file.open(arguments[2]);
    file << writers.at(arguments[1])() << std::flush;
    return 0;
} catch (const std::exception &error) {
    std::cerr << "sylvite-describe: " << error.what() << '\n';
    return 1;
}
