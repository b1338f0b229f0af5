# The relocatable tree of `cmake --install`. apps/wheel has the inside of the wheel.

set(programs sylvite-filter sylvite-gen sylvite-tune)
install(DIRECTORY "${PROJECT_BINARY_DIR}/lib/sylvite" DESTINATION lib PATTERN "*.so*" EXCLUDE)

# To leave room for another search path at install time, CMake would end the build tree's with
# colons. The loader reads each of those empty entries as the current folder.
set_target_properties(${programs} PROPERTIES BUILD_WITH_INSTALL_RPATH ON)

set_target_properties(${programs} PROPERTIES INSTALL_RPATH "$ORIGIN/../lib/sylvite")
install(IMPORTED_RUNTIME_ARTIFACTS Halide::Halide LIBRARY DESTINATION lib/sylvite)
get_target_property(halide Halide::Halide LOCATION)
cmake_path(REPLACE_FILENAME halide "libautoschedule_*.so")
file(GLOB autoschedulers "${halide}")
install(FILES ${autoschedulers} DESTINATION lib/sylvite)

# The build tree has them in the same place, as links.
cmake_path(REPLACE_FILENAME halide "libHalide.so*")
file(GLOB halide_names "${halide}")
foreach(library IN LISTS halide_names autoschedulers)
    cmake_path(GET library FILENAME name)
    file(CREATE_LINK "${library}" "${PROJECT_BINARY_DIR}/lib/sylvite/${name}" SYMBOLIC)
endforeach()

set_target_properties(sylvite PROPERTIES EXPORT_NAME runtime)
set_target_properties(sylvite_shared PROPERTIES EXPORT_NAME runtime_shared)
foreach(name filter gen tune)
    set_target_properties(sylvite-${name} PROPERTIES EXPORT_NAME ${name})
endforeach()
install(TARGETS sylvite sylvite_shared ${programs} EXPORT SylviteTargets
        RUNTIME DESTINATION bin LIBRARY DESTINATION lib ARCHIVE DESTINATION lib)
install(DIRECTORY runtime/include/sylvite DESTINATION include)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(SylviteConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT SylviteTargets NAMESPACE Sylvite:: DESTINATION lib/cmake/Sylvite)
install(FILES cmake/SylviteConfig.cmake cmake/SylvitePipeline.cmake
              "${PROJECT_BINARY_DIR}/SylviteConfigVersion.cmake" DESTINATION lib/cmake/Sylvite)

configure_file(cmake/sylvite.pc.in sylvite.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/sylvite.pc" DESTINATION lib/pkgconfig)
