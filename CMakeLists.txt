cmake_minimum_required(VERSION 3.28)
project(Sylvite VERSION 0.1.0 LANGUAGES C CXX)

option(SYLVITE_HOST_ONLY "Build each kernel only for the widest SIMD level of this CPU" OFF)
option(SYLVITE_GPU "Build the operators' CUDA and OpenCL kernels, which needs no toolkit" ON)
option(SYLVITE_QUICK "Compile the C++ quickly: most of it unoptimised, and all operators as one object" OFF)
option(SYLVITE_BUILD_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(SYLVITE_PYTHON "Build the Python package, which needs nanobind" OFF)
set(SYLVITE_KERNEL_CACHE "${PROJECT_BINARY_DIR}/kernel-cache"
    CACHE PATH "Compiled kernels, keyed by content; builds may share one")

set(SYLVITE_KERNELS_FROM "" CACHE PATH "A finished build of the same levels, whose kernels this one takes")
set(SYLVITE_SANITIZE "" CACHE STRING "Clang's -fsanitize list. With address, the fuzzers are built too")
set(SYLVITE_RECORDS "${PROJECT_SOURCE_DIR}/schedules/tuning/records"
    CACHE PATH "The tuned schedules of the prebuilt kernels")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")

if(SYLVITE_PYTHON)
    find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
    # pip's isolated builds keep these wheels apart from the interpreter.
    execute_process(
        COMMAND "${Python_EXECUTABLE}" -c
                "from importlib.util import find_spec as f; print(*(f(name).submodule_search_locations[0] for name in ('halide', 'nanobind')), sep=';', end='')"
        OUTPUT_VARIABLE wheels COMMAND_ERROR_IS_FATAL ANY)
    list(APPEND CMAKE_PREFIX_PATH ${wheels})
    list(TRANSFORM wheels APPEND /lib64/cmake)
    list(APPEND CMAKE_PREFIX_PATH ${wheels})
endif()
find_package(Halide 21 REQUIRED)
find_package(Threads REQUIRED)
find_package(CLI11 REQUIRED)
find_package(dlpack REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
# These are linked statically, so that nothing that is installed needs them.
find_library(SYLVITE_XXHASH libxxhash.a REQUIRED)
find_library(SYLVITE_ZLIB libz.a REQUIRED)

add_compile_options(-Wall -Wextra -Werror=switch -Wno-missing-field-initializers)
include_directories("${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/runtime/include")

if(SYLVITE_SANITIZE)
    set(CMAKE_CXX_FLAGS_RELEASE "-O1 -gline-tables-only -D_GLIBCXX_ASSERTIONS")
    add_compile_options(-fsanitize=${SYLVITE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    add_link_options(-fsanitize=${SYLVITE_SANITIZE} -fsanitize-link-c++-runtime)
endif()

include(cmake/HostCode.cmake)
include(cmake/Layers.cmake)
include(cmake/Kernels.cmake)
include(cmake/SylvitePipeline.cmake)
add_subdirectory(runtime)
add_subdirectory(schedules)
add_subdirectory(generators)
add_subdirectory(apps)
if(PROJECT_IS_TOP_LEVEL)
    include(cmake/Install.cmake)
endif()
if(SYLVITE_BUILD_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
