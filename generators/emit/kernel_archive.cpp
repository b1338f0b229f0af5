#include "generators/emit/kernel_archive.h"

#include "generators/emit/digest.h"
#include "generators/emit/kernel_cache.h"
#include "generators/emit/object_file.h"
#include "generators/emit/symbol_table.h"

#include <ranges>

namespace sylvite::aot {
namespace {

using Links = std::vector<std::filesystem::path>;

// What a symbol of a cached object is called in the member that stands for all of `links`.
std::vector<std::string> names_in_member(const std::string &name, bool is_global,
                                         const Links &links) {
    // Halide's kernel hands its device source to one of these, which would take it for text.
    if (name == "sylvite_halide_cuda_initialize_kernels" ||
        name == "sylvite_halide_opencl_initialize_kernels") {
        return {"sylvite_initialize_compressed_kernels"};
    }
    if (!name.starts_with(kUnnamedKernel)) {
        return {name};
    }
    std::vector<std::string> names;
    for (const std::filesystem::path &link : std::span(links).first(is_global ? links.size() : 1)) {
        names.push_back(link.stem().native() + name.substr(kUnnamedKernel.size()));
    }
    return names;
}

} // namespace

void write_kernel_archive(const std::vector<std::string> &links,
                          const std::filesystem::path &path) {
    std::map<std::string, Links> by_content;
    for (const std::string &link : links) {
        const std::vector<char> object = ir::read_entire_file(link);
        by_content[content_digest({object.data(), object.size()})].emplace_back(link);
    }
    std::vector<std::string> members;
    for (const Links &alike : std::views::values(by_content)) {
        std::vector<char> object = ir::read_entire_file(alike.front());
        rename_symbols(object, [&](const std::string &name, bool is_global) {
            return names_in_member(name, is_global, alike);
        });
        std::filesystem::remove(alike.front());
        ir::write_entire_file(members.emplace_back(alike.front()), object);
    }
    std::ranges::sort(members);
    write_archive(members, path);
}

} // namespace sylvite::aot
