// sylvite-describe writes the files that follow from the operators' descriptions.
#include "generators/emit/api/writers.h"
#include "generators/emit/update_file.h"
#include "runtime/catalogue/description/manual.h"

#include <iostream>
#include <map>

int main(int argc, char **argv) try {
    using namespace sylvite;
    const std::map<std::string, std::string (*)()> writers{
        {"c-header", c_header}, {"cpp-header", cpp_header},  {"exports", exports},
        {"jax", jax_module},    {"manual", markdown_manual}, {"python", python_module}};
    const std::vector<std::string> arguments(argv, argv + argc);
    if (argc == 3 && writers.contains(arguments[1])) {
        aot::update_file(arguments[2], writers.at(arguments[1])());
    } else if (argc == 3 && arguments[1] == "entry-points") {
        for (const Operator *op : catalogue()) {
            aot::update_file(message("{}/{}.cpp", arguments[2], op->name), c_entry_points(*op));
        }
    } else {
        std::cerr << "usage: sylvite-describe c-header|cpp-header|exports|jax|manual|python FILE\n"
                     "       sylvite-describe entry-points FOLDER\n";
        return 2;
    }
    return 0;
} catch (const std::exception &error) {
    std::cerr << "sylvite-describe: " << error.what() << '\n';
    return 1;
}
