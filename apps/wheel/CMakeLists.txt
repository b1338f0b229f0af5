# The inside of the wheel: the target sylvite_wheel, and the install component `wheel`.
#
# Elsewhere the extension and each program hold the kernels that they use. Here their objects are
# linked a second time, so that all share one library of kernels.
set(package "${CMAKE_CURRENT_BINARY_DIR}/sylvite")
set(component COMPONENT wheel EXCLUDE_FROM_ALL)
add_custom_target(sylvite_wheel)

# Like a compiled pipeline, it finds the runtime core in whatever loads it.
set(kernels "${SYLVITE_GENERATED}/kernels.a")
set(exports "${CMAKE_CURRENT_SOURCE_DIR}/kernels.map")
file(CONFIGURE OUTPUT empty.c CONTENT "")
add_library(wheel_kernels SHARED EXCLUDE_FROM_ALL "${CMAKE_CURRENT_BINARY_DIR}/empty.c")
add_dependencies(wheel_kernels sylvite)
target_link_libraries(wheel_kernels PRIVATE "$<LINK_LIBRARY:WHOLE_ARCHIVE,${kernels}>" m)
target_link_options(wheel_kernels PRIVATE "LINKER:--version-script=${exports},-Bsymbolic")
set_target_properties(wheel_kernels PROPERTIES OUTPUT_NAME sylvite_kernels LINK_DEPENDS "${exports}"
                      LIBRARY_OUTPUT_DIRECTORY "${package}/lib")
install(TARGETS wheel_kernels LIBRARY DESTINATION lib ${component})

add_library(wheel_older_symbols OBJECT EXCLUDE_FROM_ALL older_symbols.c)
target_compile_options(wheel_older_symbols PRIVATE -fno-builtin)
target_link_options(wheel_older_symbols INTERFACE "LINKER:--wrap=hypot"
                    "LINKER:--wrap=_ZNSt18condition_variable4waitERSt11unique_lockISt5mutexE")

# The linker must keep the kernels although nothing before them calls one. It then takes none from
# libsylvite.a, which follows.
set(CMAKE_LINK_LIBRARY_USING_KEPT "LINKER:--push-state,--no-as-needed" "<LINK_ITEM>" "LINKER:--pop-state")
set(CMAKE_LINK_LIBRARY_USING_KEPT_SUPPORTED ON)

# Links `target` from the objects and libraries of `original`, for `folder` of the package.
function(sylvite_link_again target original folder search_path)
    cmake_parse_arguments(PARSE_ARGV 4 with "KERNELS;CODECS" "" "")
    get_target_property(libraries ${original} LINK_LIBRARIES)
    target_sources(${target} PRIVATE $<TARGET_OBJECTS:${original}>)
    if(with_KERNELS)
        target_link_libraries(${target} PRIVATE $<LINK_LIBRARY:KEPT,wheel_kernels>)
    endif()
    # What pip builds from source stays on its machine, and uses the system's libraries as they are.
    if(NOT SKBUILD)
        target_link_libraries(${target} PRIVATE wheel_older_symbols)
    endif()
    if(with_CODECS AND NOT SKBUILD)
        # libtiff's callers go before it, and the shared libtiff that follows is then not needed.
        target_sources(${target} PRIVATE $<TARGET_OBJECTS:sylvite_imageio>)
        target_link_libraries(${target} PRIVATE wheel_tiff)
    endif()
    target_link_libraries(${target} PRIVATE ${libraries})
    target_link_options(${target} PRIVATE $<TARGET_PROPERTY:${original},LINK_OPTIONS> LINKER:--as-needed)
    set_target_properties(${target} PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "${search_path}"
                          RUNTIME_OUTPUT_DIRECTORY "${package}/${folder}" LIBRARY_OUTPUT_DIRECTORY "${package}"
                          LINKER_LANGUAGE CXX)
    install(TARGETS ${target} DESTINATION ${folder} ${component})
    add_dependencies(sylvite_wheel ${target})
endfunction()

find_package(PkgConfig REQUIRED)
pkg_check_modules(tiff REQUIRED QUIET libtiff-4)
list(REMOVE_ITEM tiff_STATIC_LIBRARIES tiff jbig)
add_library(wheel_tiff OBJECT EXCLUDE_FROM_ALL without_jbig.c)
target_include_directories(wheel_tiff PRIVATE ${tiff_INCLUDE_DIRS})
target_link_libraries(wheel_tiff INTERFACE -l:libtiff.a ${tiff_STATIC_LIBRARIES})

add_library(wheel_extension MODULE EXCLUDE_FROM_ALL)
sylvite_link_again(wheel_extension sylvite_python . "$ORIGIN/lib" KERNELS)
set_target_properties(wheel_extension PROPERTIES PREFIX "" OUTPUT_NAME _native.abi3)
foreach(name filter gen tune jit)
    add_executable(wheel_${name} EXCLUDE_FROM_ALL)
    if(name STREQUAL jit)
        sylvite_link_again(wheel_jit sylvite-jit bin "$ORIGIN/../lib")
    else()
        sylvite_link_again(wheel_${name} sylvite-${name} bin "$ORIGIN/../lib" KERNELS CODECS)
    endif()
    set_target_properties(wheel_${name} PROPERTIES OUTPUT_NAME sylvite-${name})
endforeach()

# sylvite-gen copies these beside the pipelines that it compiles.
add_dependencies(sylvite_wheel sylvite_core_archive)
if(TARGET sylvite_core_arm64)
    add_dependencies(sylvite_wheel sylvite_core_arm64)
endif()
install(DIRECTORY "${PROJECT_BINARY_DIR}/lib/sylvite" DESTINATION lib ${component} PATTERN "*.so*" EXCLUDE)

# The package's other modules are links to their sources, which pyproject.toml lists.
install(CODE "file(GLOB modules [[${PROJECT_BINARY_DIR}/python/sylvite/*.py*]])" ${component})
install(CODE [[
    foreach(module IN LISTS modules)
        if(NOT IS_SYMLINK "${module}")
            file(INSTALL "${module}" DESTINATION "${CMAKE_INSTALL_PREFIX}")
        endif()
    endforeach()
]] ${component})
