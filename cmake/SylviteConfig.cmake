include(CMakeFindDependencyMacro)
find_dependency(Threads)

include("${CMAKE_CURRENT_LIST_DIR}/SylviteTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/SylvitePipeline.cmake")
