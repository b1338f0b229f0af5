find_package(PkgConfig REQUIRED)
pkg_check_modules(codecs REQUIRED IMPORTED_TARGET lcms2 libexif libjpeg libpng libtiff-4 libwebp libwebpdemux
                  libwebpmux pugixml)

# The compiler reads and replaces files too, and needs no codec or kernel for that.
set(plain "${CMAKE_CURRENT_SOURCE_DIR}/files.cpp" "${CMAKE_CURRENT_SOURCE_DIR}/file_batch.cpp")
add_library(sylvite_files STATIC ${plain})
target_link_libraries(sylvite_files PUBLIC sylvite_descriptions)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(REMOVE_ITEM sources ${plain})
add_library(sylvite_imageio STATIC ${sources})
target_link_libraries(sylvite_imageio PUBLIC sylvite_files sylvite_picture
                      PRIVATE PkgConfig::codecs nlohmann_json::nlohmann_json)

sylvite_use_profile(call sylvite_files sylvite_imageio)
set_target_properties(sylvite_files sylvite_imageio PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 14)
