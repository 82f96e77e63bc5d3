cmake_minimum_required(VERSION 3.16)
project(app CXX)
set(CMAKE_CXX_STANDARD 17)
add_compile_options(-Wall -Werror)

find_package(poplar 3.0 CONFIG REQUIRED)
find_package(poplibs REQUIRED)
find_package(gcl REQUIRED)
find_package(popdist REQUIRED)

add_custom_command(OUTPUT codelets.gp
  COMMAND "${POPC_EXECUTABLE}" "${CMAKE_CURRENT_SOURCE_DIR}/codelets.cpp" -o codelets.gp
  DEPENDS codelets.cpp VERBATIM)

add_library(steps SHARED steps.cpp)
target_link_libraries(steps poplar popops)

add_executable(app main.cpp codelets.gp)
target_link_libraries(app steps poplar poputil popops poplin popnn poprand gcl popdist)
