// Which kernels the cache compiles again, and which it shares.
#include "apps/pipelines/temporary_folder.h"
#include "generators/emit/kernel_archive.h"
#include "generators/emit/kernel_cache.h"
#include "generators/emit/targets.h"

#include <gtest/gtest.h>

namespace sylvite::aot {
namespace {

namespace fs = std::filesystem;
using Halide::Target;

// A kernel that adds a number to each sample, with what may vary about it.
struct Addition {
    float addend = 1;
    int lanes = 4;
    std::optional<int> input_extent, output_extent, input_alignment;
    cpu::Streaming streaming;
    std::vector<Target::Feature> features;

    void operator()(Signature &signature, const Target & /*target*/) const {
        Halide::ImageParam input = signature.buffer("input", ElementType::f32, 1, Storage::planar);
        const Halide::Var x("x");
        Halide::Func sum("sum");
        sum(x) = input(x) + addend;
        sum.vectorize(x, lanes);
        Halide::OutputImageParam output = signature.output(sum, Storage::planar, streaming);
        if (input_extent) {
            input.dim(0).set_extent(*input_extent);
        }
        if (input_alignment) {
            input.set_host_alignment(*input_alignment);
        }
        if (output_extent) {
            output.dim(0).set_extent(*output_extent);
        }
    }
};

class KernelCache : public testing::Test {
protected:
    // Returns the entry of the cache.
    fs::path compile(const std::string &name, const Addition &kernel) {
        Target target = halide_target({});
        target.set_features(kernel.features);
        links.push_back(folder.path() / (name + ".o"));
        run_jobs({cached_compile(kernel, target, true, folder.path(), links.back())}, 1);
        return fs::read_symlink(links.back());
    }

    const TemporaryFolder folder;
    std::vector<std::string> links;
};

TEST_F(KernelCache, KeepsAKernelWhenAnotherChangesOrItIsRenamed) {
    const fs::path entry = compile("first", {});
    const fs::file_time_type long_ago;
    fs::last_write_time(entry, long_ago);
    compile("second", {.addend = 2});
    EXPECT_EQ(compile("third", {}), entry);
    EXPECT_EQ(fs::last_write_time(entry), long_ago);
}

TEST_F(KernelCache, HasAnEntryForEachThingThatChangesAKernel) {
    std::set<fs::path> entries;
    for (const Addition &kernel : std::vector<Addition>{{},
                                                        {.addend = 1.0000001F},
                                                        {.lanes = 8},
                                                        {.input_extent = 64},
                                                        {.input_extent = 128},
                                                        {.output_extent = 64},
                                                        {.input_alignment = 64},
                                                        {.streaming = {.reads = 512}},
                                                        {.features = {Target::StrictFloat}}}) {
        EXPECT_TRUE(entries.insert(compile("kernel", kernel)).second) << entries.size();
    }
}

TEST_F(KernelCache, GivesAnArchiveOneMemberForEqualKernelsWithAllTheirNames) {
    compile("first", {});
    compile("second", {.addend = 2});
    compile("twin", {});
    const fs::path archive = folder.path() / "kernels.a";
    write_kernel_archive(links, archive);
    const std::vector<char> bytes = ir::read_entire_file(archive);
    const std::string content(bytes.begin(), bytes.end());
    // The index of symbols comes before the first member, and a slash ends each member's name.
    const std::string index = content.substr(0, content.find("first.o/"));
    for (const char *symbol : {"first_argv", "second_argv", "twin_argv"}) {
        EXPECT_NE(index.find(symbol), index.npos) << symbol;
    }
    EXPECT_NE(content.find("first.o/"), content.npos);
    EXPECT_NE(content.find("second.o/"), content.npos);
    EXPECT_EQ(content.find("twin.o/"), content.npos);
}

} // namespace
} // namespace sylvite::aot
