add_executable(sylvite-describe describe/main.cpp describe/c_api.cpp describe/cpp_api.cpp
               describe/python_api.cpp)
target_link_libraries(sylvite-describe PRIVATE sylvite_descriptions)

add_subdirectory(picture)
add_subdirectory(imageio)
add_subdirectory(filter)

# Runs compiled pipelines, with no compiler.
add_library(sylvite_loader OBJECT pipelines/loaded_pipeline.cpp)
target_link_libraries(sylvite_loader PRIVATE dlpack::dlpack)

add_library(sylvite_pipelines STATIC pipelines/cache.cpp pipelines/libraries.cpp
            pipelines/temporary_folder.cpp $<TARGET_OBJECTS:sylvite_loader>)
target_link_libraries(sylvite_pipelines PUBLIC sylvite_imageio PRIVATE sylvite_emit)
# A pipeline that is loaded finds the runtime core in the program.
target_link_options(sylvite_pipelines INTERFACE "LINKER:--export-dynamic-symbol=sylvite_*"
                    "LINKER:-u,sylvite_halide_error_out_of_memory")

add_executable(sylvite-gen gen/main.cpp gen/meanings.cpp)
target_link_libraries(sylvite-gen PRIVATE sylvite_pipelines CLI11::CLI11)
add_dependencies(sylvite-gen sylvite_core_archive)
add_executable(Sylvite::gen ALIAS sylvite-gen)

add_library(sylvite_tune STATIC tune/operator_subject.cpp tune/pipeline_subject.cpp tune/report.cpp)
target_link_libraries(sylvite_tune PUBLIC sylvite_tuning sylvite_pipelines
                      PRIVATE sylvite_emit fmt::fmt-header-only)
target_compile_options(sylvite_tune PRIVATE -O1)

add_executable(sylvite-tune tune/main.cpp)
target_link_libraries(sylvite-tune PRIVATE sylvite_tune CLI11::CLI11)

if(SYLVITE_PYTHON)
    add_subdirectory(python)
endif()
if(SYLVITE_BUILD_TESTS)
    add_subdirectory(bench)
    add_subdirectory(examples)
endif()

add_custom_target(sylvite_demo DEPENDS sylvite-filter sylvite-gen)
