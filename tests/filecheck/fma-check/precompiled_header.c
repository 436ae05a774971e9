// A CMake Debug build with Clang and a precompiled header is checked like any other.
// REQUIRES: llvm, cmake
// RUN: rm -rf %t.d && mkdir %t.d && cd %t.d
// RUN: mkdir -p %t.d && cp %s %t.d/a.c && echo '#include <math.h>' > %t.d/p.h && printf 'cmake_minimum_required(VERSION 3.16)\nproject(p C)\nadd_library(a a.c)\ntarget_precompile_headers(a PRIVATE p.h)\n' > %t.d/CMakeLists.txt
// RUN: cmake -S %t.d -B %t.d/b -DCMAKE_BUILD_TYPE=Debug -DCMAKE_C_COMPILER=clang-22 -DCMAKE_EXPORT_COMPILE_COMMANDS=ON > /dev/null && cmake --build %t.d/b > /dev/null
// RUN: fma-check %t.d/b/compile_commands.json; test $? = 1
double leg(double h, double s) { return sqrt(h * h - s * s); }
