// A file with nothing to decide gets the compiler's own object. Clang ignores language options
// such as -mthread-model when its input is IR.
// RUN: clang-22 --target=thumbv6m-none-eabi -mthread-model single -O2 -c %s -o %t.theirs.o
// RUN: fma-cc clang-22 --target=thumbv6m-none-eabi -mthread-model single -O2 -c %s -o %t.ours.o
// RUN: cmp %t.theirs.o %t.ours.o
_Atomic int count;
int next(void) { return ++count; }
// REQUIRES: llvm
