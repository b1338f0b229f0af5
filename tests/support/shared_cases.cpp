#include "tests/support/shared_cases.h"

#include "apps/imageio/input_file.h"
#include "runtime/dispatch/by_name.h"

#include <nlohmann/json.hpp>

namespace sylvite::test {
namespace {

using Json = nlohmann::ordered_json;

Tensors load_all(const std::filesystem::path &folder, const Json &files) {
    Tensors tensors;
    for (const Json &file : files) {
        tensors.push_back(io::InputFile(folder / file.get<std::string>()).read_all());
    }
    return tensors;
}

std::string spelled(const Json &arguments) {
    std::vector<std::string> parts;
    for (const auto &entry : arguments.items()) {
        const Json &value = entry.value();
        parts.push_back(message("{}={}", entry.key(),
                                value.is_string() ? value.get<std::string>() : value.dump()));
    }
    return join(parts);
}

} // namespace

void expect_shared_cases_pass(const std::function<Tensors(const SharedCase &)> &compute) {
    int count = 0;
    for (const auto &folder : std::filesystem::directory_iterator(shared_data() / "cases")) {
        if (!folder.is_directory()) {
            continue;
        }
        for (const Json &entry : Json::parse(io::read_file(folder.path() / "cases.json"))) {
            ++count;
            const SharedCase given{entry["op"], spelled(entry["args"]),
                                   load_all(folder, entry["inputs"]), entry.contains("error")};
            SCOPED_TRACE(message("{}: {}({})", entry["name"].dump(), given.op, given.arguments));
            if (given.must_fail) {
                EXPECT_THROW(compute(given), Error);
                continue;
            }
            Tensors got;
            EXPECT_NO_THROW(got = compute(given));
            const Tensors wanted = load_all(folder, entry["outputs"]);
            EXPECT_EQ(got.size(), wanted.size());
            for (size_t i = 0; i < got.size(); ++i) {
                EXPECT_EQ(to_text(type_of(got[i])), to_text(type_of(wanted.at(i))));
                EXPECT_TRUE(are_close(values_of(got[i]), values_of(wanted[i]),
                                      {entry["atol"], entry["rtol"]}));
            }
        }
    }
    EXPECT_GE(count, 150);
}

} // namespace sylvite::test
