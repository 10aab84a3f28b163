# SPDX-License-Identifier: GPL-2.0
# CMake's toolchain file for popcorn-clang.

get_filename_component(_popcorn_home "${CMAKE_CURRENT_LIST_DIR}" DIRECTORY)

# No CPU in particular. This is no cross build, since the programs run here.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR le64)
set(CMAKE_CROSSCOMPILING FALSE)

set(CMAKE_C_COMPILER "${_popcorn_home}/tools/popcorn-clang")
foreach(_popcorn_tool AR NM RANLIB STRIP)
  string(TOLOWER ${_popcorn_tool} _popcorn_name)
  set(CMAKE_${_popcorn_tool} "${_popcorn_home}/tools/${_popcorn_name}" CACHE FILEPATH "")
endforeach()
set(CMAKE_C_COMPILER_AR "${CMAKE_AR}" CACHE FILEPATH "")
set(CMAKE_C_COMPILER_RANLIB "${CMAKE_RANLIB}" CACHE FILEPATH "")
set(PKG_CONFIG_EXECUTABLE "${_popcorn_home}/tools/pkg-config" CACHE FILEPATH "")

# project() turns C++ on by default. Only a C++ file that is compiled is an error.
set(CMAKE_CXX_COMPILER "${_popcorn_home}/tools/popcorn-clang++")
set(CMAKE_CXX_COMPILER_ID_RUN TRUE)
set(CMAKE_CXX_COMPILER_FORCED TRUE)
get_property(CMAKE_CXX_COMPILE_FEATURES GLOBAL PROPERTY CMAKE_CXX_KNOWN_FEATURES)

# Programs are static, and have no run-time path for "install" to edit.
set(CMAKE_SKIP_RPATH TRUE CACHE BOOL "")

# Headers, libraries and packages come from these folders alone. As in popcorn-clang, an empty
# entry of the variable stands for the ports.
get_filename_component(_popcorn_ports "${_popcorn_home}/../popcorn-ports" ABSOLUTE)
string(REPLACE "::" ":${_popcorn_ports}:" _popcorn_prefixes ":$ENV{POPCORN_PREFIXES}:")
string(REGEX MATCHALL "[^:]+" _popcorn_prefixes "${_popcorn_prefixes}")
list(APPEND CMAKE_FIND_ROOT_PATH ${_popcorn_prefixes} "${_popcorn_home}")
list(REMOVE_DUPLICATES CMAKE_FIND_ROOT_PATH)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
