// The driver's compilation database is written wherever the option stands: in a response file,
// in one that another names, in a configuration file, or in the environment. It is written for
// -gen-cdb-fragment-path too. Each entry is the compiler's own, with no option of fma-cc's in it.
// REQUIRES: llvm
// DEFINE: %{args} =
// DEFINE: %{same} = clang-22 %{args} -c %s -o %t.o && mv "%t a.json" %t.theirs && fma-cc clang-22 %{args} -c %s -o %t.o && cmp %t.theirs "%t a.json"
// RUN: echo '-MJ "%t a.json"' > %t.rsp && echo @%t.rsp > %t.outer
// REDEFINE: %{args} = @%t.rsp
// RUN: %{same}
// REDEFINE: %{args} = @%t.outer
// RUN: %{same}
// REDEFINE: %{args} = --config=%t.outer
// RUN: %{same}
// RUN: rm -f %t.json && env CCC_OVERRIDE_OPTIONS='#+-MJ%t.json' fma-cc clang-22 -c %s -o %t.o && test -s %t.json

// RUN: rm -rf %t.parts %t.their-parts
// RUN: clang-22 -gen-cdb-fragment-path %t.their-parts -c %s -o %t.o
// RUN: fma-cc clang-22 -gen-cdb-fragment-path %t.parts -c %s -o %t.o
// RUN: cmp %t.their-parts/*.json %t.parts/*.json

// The path may be stdout, and it may be relative to the driver's working directory.
// RUN: fma-cc clang-22 -MJ - -c %s -o %t.o | grep '"directory"'
// RUN: fma-cc clang-22 -working-directory %t.parts -MJ entry -c %s -o %t.o && test -s %t.parts/entry

// A path that cannot be written is an error, as it is for the compiler.
// RUN: ! fma-cc clang-22 -MJ %t.absent/entry -c %s -o %t.o
int one(void) { return 1; }
