find_package(PNG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(sylvite_imageio STATIC ${sources})
target_link_libraries(sylvite_imageio PUBLIC sylvite PRIVATE PNG::PNG)
