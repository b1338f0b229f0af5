#include "generators/syntax/imports.h"

#include <filesystem>

namespace sylvite::language {
namespace {

bool names_file(const Name &import) {
    return import.text[0] == '"' || import.text[0] == '\'';
}

// A file is known by its path from the pipeline's folder, and a standard module as <NAME>.
std::string name_of_import(const Source &source, const Name &import) {
    if (!names_file(import)) {
        return message("<{}>", import.text);
    }
    const Source::File &importer = source.file_of(import.span);
    const std::filesystem::path folder = &importer == source.files().data()
                                             ? ""
                                             : std::filesystem::path(importer.name).parent_path();
    return (folder / import.text.substr(1, import.text.size() - 2)).lexically_normal();
}

void add_module(Source &source, const Name &import) {
    std::vector<std::string_view> known;
    for (const auto &[name, text] : standard_modules()) {
        if (known.emplace_back(name) == import.text) {
            source.add_file(name_of_import(source, import), text, true);
            return;
        }
    }
    source.fail(import.span, "there is no standard module called {} (there are {}){}", import.text,
                join(known, " and "), suggestion(import.text, known));
}

void add_file(Source &source, const Name &import, const FileReader &read) {
    const std::string path = name_of_import(source, import);
    source.blame(import.span, "import", [&] {
        require(path.ends_with(".syl"), "the name of a file must end in .syl");
        require(static_cast<bool>(read), "this text has no folder in which to find {}", path);
        require_supported(std::ranges::count(source.files(), false, &Source::File::is_standard) <=
                              static_cast<ptrdiff_t>(kMaxImports),
                          "the limit is {} files", kMaxImports);
        source.add_file(path, read(path), false);
    });
}

} // namespace

Source with_imports(Source source, const FileReader &read) {
    for (size_t file = 0; file < source.files().size(); ++file) {
        for (const Statement &statement : parse_pipeline(source, file)) {
            const Name &import = statement.names[0];
            if (statement.kind == Statement::Kind::import &&
                imported_file(source, import) == source.files().size()) {
                names_file(import) ? add_file(source, import, read) : add_module(source, import);
            }
        }
    }
    return source;
}

size_t imported_file(const Source &source, const Name &import) {
    const std::vector<Source::File> &files = source.files();
    return std::ranges::find(files.begin() + 1, files.end(), name_of_import(source, import),
                             &Source::File::name) -
           files.begin();
}

} // namespace sylvite::language
