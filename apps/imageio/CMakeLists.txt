find_package(PkgConfig REQUIRED)
pkg_check_modules(codecs REQUIRED IMPORTED_TARGET libexif libjpeg libpng libtiff-4 libwebp libwebpmux)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(sylvite_imageio STATIC ${sources})
target_link_libraries(sylvite_imageio PUBLIC sylvite PRIVATE PkgConfig::codecs)
