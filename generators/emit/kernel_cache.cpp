#include "generators/emit/kernel_cache.h"

#include "generators/emit/object_file.h"
#include "runtime/base/text.h"
#include "schedules/lowering/gpu.h"

namespace sylvite::aot {

Job cached_compile(const Definition &define, const Halide::Target &target, bool takes_array,
                   const std::filesystem::path &cache, const std::filesystem::path &link) {
    const std::string symbol = link.stem();
    return {symbol, [=] {
                Signature signature;
                define(signature, target);
                const size_t key = std::hash<std::string>()(
                    message("{} {} {}", HALIDE_VERSION_MAJOR,
                            target.to_string() +
                                (target.has_gpu_feature() ? to_text(gpu::kLoweringVersion) : ""),
                            signature.fingerprint()));
                const std::filesystem::path object = cache / message("{}-{}.o", symbol, key);
                if (!std::filesystem::exists(object)) {
                    write_kernel_object(signature.compile(symbol, target, takes_array), object);
                }
                std::filesystem::remove(link);
                std::filesystem::create_symlink(std::filesystem::absolute(object), link);
            }};
}

} // namespace sylvite::aot
