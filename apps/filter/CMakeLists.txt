add_library(sylvite_chain STATIC chain.cpp)
target_link_libraries(sylvite_chain PUBLIC sylvite_language sylvite)

add_executable(sylvite-filter main.cpp)
target_link_libraries(sylvite-filter PRIVATE sylvite_chain sylvite_imageio CLI11::CLI11)
