add_executable(sylvite-describe describe/main.cpp)
target_link_libraries(sylvite-describe PRIVATE sylvite_emit)

add_subdirectory(picture)
add_subdirectory(imageio)
add_subdirectory(jobs)
add_subdirectory(filter)

# Runs compiled pipelines, with no compiler. They find the runtime core in the program.
add_library(sylvite_loader STATIC pipelines/loaded_pipeline.cpp)
target_link_libraries(sylvite_loader PUBLIC sylvite_graph)
target_link_options(sylvite_loader INTERFACE "LINKER:--export-dynamic-symbol=sylvite_*"
                    "LINKER:-u,sylvite_halide_error_out_of_memory")
sylvite_use_profile(call sylvite_loader)

# Compiles pipelines to libraries, with no prebuilt kernel.
add_library(sylvite_pipelines STATIC pipelines/cache.cpp pipelines/libraries.cpp pipelines/temporary_folder.cpp)
file(GLOB linker CONFIGURE_DEPENDS pipelines/linker/*.cpp)
target_sources(sylvite_pipelines PRIVATE ${linker})
target_link_libraries(sylvite_pipelines PUBLIC sylvite_files PRIVATE sylvite_emit)

add_executable(sylvite-gen gen/main.cpp gen/meanings.cpp gen/page.cpp)
target_link_libraries(sylvite-gen PRIVATE sylvite_loader sylvite_pipelines sylvite_jobs CLI11::CLI11)
add_dependencies(sylvite-gen sylvite_core_archive)
add_executable(Sylvite::gen ALIAS sylvite-gen)

add_library(sylvite_tune STATIC tune/noise.cpp tune/operator_subject.cpp tune/pipeline_subject.cpp
            tune/report.cpp)
target_link_libraries(sylvite_tune PUBLIC sylvite_tuning sylvite_loader sylvite_pipelines sylvite_imageio
                      PRIVATE sylvite_emit fmt::fmt-header-only)

add_executable(sylvite-tune tune/main.cpp)
target_link_libraries(sylvite-tune PRIVATE sylvite_tune CLI11::CLI11)

sylvite_use_profile(light sylvite-describe sylvite_pipelines sylvite-gen)
sylvite_use_profile(halide sylvite_tune)
# Most of what these compile is CLI11, which runs once.
sylvite_compile_with(-O0 gen/main.cpp tune/main.cpp)

if(SYLVITE_PYTHON)
    add_subdirectory(python)
endif()
if(SYLVITE_BUILD_TESTS)
    add_subdirectory(bench)
    add_subdirectory(examples)
    if(SYLVITE_GPU)
        add_subdirectory(bundle)
    endif()
endif()

add_custom_target(sylvite_demo DEPENDS sylvite-filter sylvite-gen)
