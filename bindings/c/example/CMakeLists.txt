cmake_minimum_required(VERSION 3.16)
project(raykiln_example CXX)
set(CMAKE_CXX_STANDARD 17)

find_package(raykiln 0.2 REQUIRED)

add_executable(drop drop.cpp)
target_link_libraries(drop PRIVATE raykiln::raykiln)

add_executable(drop_static EXCLUDE_FROM_ALL drop.cpp)
target_link_libraries(drop_static PRIVATE raykiln::static)

add_executable(own_gpu own_gpu.cpp)
target_link_libraries(own_gpu PRIVATE raykiln::raykiln ${CMAKE_DL_LIBS})
