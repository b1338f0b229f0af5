#include "generators/emit/kernel_cache.h"

#include "backend_digests.h"
#include "generators/emit/device_source.h"
#include "generators/emit/digest.h"
#include "generators/emit/object_file.h"
#include "runtime/base/text.h"

namespace sylvite::aot {
namespace {

// cmake/BackendDigest.cmake computes the two digests, from the sources of all that Sylvite does to
// a kernel once it is defined.
std::string key_of(const Signature &signature, const Halide::Target &target, bool takes_array) {
    return content_digest(
        message("{}\n{}\n{} {}\n{}", halide_identity(),
                target.has_gpu_feature() ? SYLVITE_DEVICE_BACKEND : SYLVITE_CPU_BACKEND,
                target.to_string(), takes_array, signature.fingerprint()));
}

} // namespace

Job cached_compile(const Definition &define, const Halide::Target &target, bool takes_array,
                   const std::filesystem::path &cache, const std::filesystem::path &link) {
    return {link.stem(), [=] {
                Signature signature;
                define(signature, target);
                const std::filesystem::path object =
                    cache / (key_of(signature, target, takes_array) + ".o");
                if (!std::filesystem::exists(object)) {
                    const Halide::Module module =
                        signature.compile(std::string(kUnnamedKernel), target, takes_array);
                    compress_device_source(module);
                    write_kernel_object(module, object);
                }
                std::filesystem::remove(link);
                std::filesystem::create_symlink(std::filesystem::absolute(object), link);
            }};
}

} // namespace sylvite::aot
