# Assembles the package under python/ in the build folder, for PYTHONPATH.
find_package(nanobind CONFIG REQUIRED)

set(package "${PROJECT_BINARY_DIR}/python/sylvite")
file(MAKE_DIRECTORY "${package}")
file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/sylvite" sylvite/*)
list(REMOVE_ITEM sources __pycache__)
foreach(source IN LISTS sources)
    file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/sylvite/${source}" "${package}/${source}" SYMBOLIC)
endforeach()
file(CREATE_LINK "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}" "${package}/bin" SYMBOLIC)

add_custom_command(
    OUTPUT "${package}/_operators.py" "${package}/_jax_operators.py"
    COMMAND sylvite-describe python "${package}/_operators.py"
    COMMAND sylvite-describe jax "${package}/_jax_operators.py"
    DEPENDS sylvite-describe)

add_executable(sylvite-jit jit.cpp graph_json.cpp)
target_link_libraries(sylvite-jit PRIVATE sylvite_pipelines nlohmann_json::nlohmann_json)
sylvite_use_profile(light sylvite-jit)

# In nanobind's split mode, all that depends on Python's version is in the package nanobind-backend.
# The extension then keeps to the stable ABI of Python 3.10.
set(mode BACKEND_MODULE nanobind_backend NB_SUPPRESS_WARNINGS NOMINSIZE)
nanobind_add_module(sylvite_python ${mode} module.cpp arguments.cpp arrays.cpp
                    contexts.cpp prepared_call.cpp xla_call.cpp xla_handlers.cpp
                    "${package}/_operators.py")
target_link_libraries(sylvite_python PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,sylvite_core_archive> sylvite
                      sylvite_loader sylvite_syntax Halide::Runtime)
set(exports "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
target_link_options(sylvite_python PRIVATE "LINKER:--version-script=${exports},-Bsymbolic")
set_target_properties(sylvite_python PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY "${package}"
                      LINK_DEPENDS "${exports}")
add_dependencies(sylvite_python sylvite-jit)
# Python would prefer an extension that is named for its own version.
add_custom_command(TARGET sylvite_python POST_BUILD
                   COMMAND ${CMAKE_COMMAND} -E rm -f "${package}/_native.${Python_SOABI}.so" VERBATIM)
