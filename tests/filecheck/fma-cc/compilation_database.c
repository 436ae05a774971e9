// The entry that -MJ writes is the compiler's own, with no option of fma-cc's in it.
// RUN: clang-22 -MJ %t.theirs.json -c %s -o %t.o
// RUN: fma-cc clang-22 -MJ %t.ours.json -c %s -o %t.o
// RUN: cmp %t.theirs.json %t.ours.json
int one(void) { return 1; }
// REQUIRES: llvm
