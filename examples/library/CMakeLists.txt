cmake_minimum_required(VERSION 3.20)
project(Gate LANGUAGES CXX)

find_package(Limno 0.1 REQUIRED)
add_executable(gate gate.cpp)
target_link_libraries(gate PRIVATE Limno::limno)
