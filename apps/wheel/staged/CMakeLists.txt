# `pack` gives scikit-build-core this project in place of Sylvite's, so that nothing is compiled again.
cmake_minimum_required(VERSION 3.28)
project(StagedWheel LANGUAGES NONE)

install(DIRECTORY "${STAGE}/sylvite/" DESTINATION . USE_SOURCE_PERMISSIONS COMPONENT wheel)
install(DIRECTORY "${STAGE}/licenses" DESTINATION "${SKBUILD_METADATA_DIR}" COMPONENT wheel)
add_custom_target(sylvite_wheel)
