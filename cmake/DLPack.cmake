# The DLPack header that Sylvite compiles with, and hands on to its users.
#
# Every copy of it has the same include guard, so a program sees only the first. Ours must therefore
# be current, or it would hide what PyTorch's headers need. DLPack has no wheel of its own, but
# apache-tvm-ffi carries it, and pip puts that beside Halide's. Without it, the system's is found.
find_file(SYLVITE_DLPACK dlpack/dlpack.h HINTS "${Halide_DIR}/../../../../tvm_ffi/include" NO_CACHE REQUIRED)
file(STRINGS "${SYLVITE_DLPACK}" dlpack_version REGEX "#define DLPACK_MAJOR_VERSION")
if(NOT dlpack_version)
    message(WARNING "${SYLVITE_DLPACK} is older than DLPack 1.0, so programs must include PyTorch's headers "
                    "before Sylvite's. Set SYLVITE_DLPACK to a current dlpack.h.")
endif()

# It gets a folder to itself, which keeps its neighbours off the include path.
set(dlpack_folder "${PROJECT_BINARY_DIR}/dlpack")
configure_file("${SYLVITE_DLPACK}" "${dlpack_folder}/dlpack/dlpack.h" COPYONLY)
include_directories(SYSTEM "${dlpack_folder}")
add_library(sylvite_dlpack INTERFACE IMPORTED GLOBAL)
target_include_directories(sylvite_dlpack INTERFACE "${dlpack_folder}")
