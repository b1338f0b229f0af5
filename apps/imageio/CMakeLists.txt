find_package(PkgConfig REQUIRED)
pkg_check_modules(codecs REQUIRED IMPORTED_TARGET lcms2 libexif libjpeg libpng libtiff-4 libwebp libwebpdemux
                  libwebpmux pugixml)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(sylvite_imageio STATIC ${sources})
target_link_libraries(sylvite_imageio PUBLIC sylvite_picture PRIVATE PkgConfig::codecs nlohmann_json::nlohmann_json)
