// Writes the objects of the runtime core that Halide compiles, for this architecture or for the
// target given: Sylvite's renamed Halide runtime, and the kernels that repack views.
#include "generators/emit/exit_status.h"
#include "generators/emit/object_file.h"
#include "generators/emit/signature.h"
#include "generators/emit/targets.h"
#include "runtime/base/text.h"
#include "schedules/cpu/repack.h"

namespace sylvite::aot {
namespace {

// runtime/core/repack.cpp declares these functions.
Halide::Module repacking(std::string_view level, const Halide::Target &target) {
    std::vector<Halide::Module> modules;
    for (const ElementType type : {ElementType::u8, ElementType::u16, ElementType::u32}) {
        Signature signature;
        const Halide::ImageParam from = signature.buffer("from", type, 4, Storage::any);
        const Halide::Func to = algorithm::define("to", image_of(from, 0).here());
        cpu::schedule_repack(from, to, target);
        signature.output(to, Storage::any);
        modules.push_back(signature.compile(message("sylvite_repack_{}_{}", type, level),
                                            target.with_feature(Halide::Target::NoAsserts), false));
    }
    return Halide::link_modules("repack", modules);
}

void write_objects(const std::filesystem::path &folder, const Halide::Target &target) {
    write_runtime_object(target, folder / "halide_runtime.o");
    write_kernel_object(repacking("baseline", target), folder / "repack_baseline.o");
    if (target.arch == Halide::Target::X86) {
        write_kernel_object(repacking("avx2", halide_target({SYLVITE_SIMD_AVX2})),
                            folder / "repack_avx2.o");
    }
}

} // namespace
} // namespace sylvite::aot

int main(int argc, char **argv) {
    using namespace sylvite::aot;
    return exit_status_of([&] {
        const std::vector<std::string> arguments(argv, argv + argc);
        write_objects(arguments.at(1),
                      argc > 2 ? for_the_runtime(Halide::Target(arguments[2])) : halide_target({}));
    });
}
