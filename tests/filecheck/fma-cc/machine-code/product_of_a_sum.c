// The back end fuses nothing that the passes did not choose. It turns (x + 1) * y into an FMA
// while the multiply has `contract`, which here changes an integer.
// RUN: fma-cc -p 'fuse-fma{guard=decisions}' clang-22 --target=x86_64-linux-gnu -march=haswell -O2 -ffast-math -S %s -o %t.s
// RUN: grep -q vmulsd %t.s && ! grep -q vfmadd %t.s
int grown(double rate, double amount) { return (int)((rate + 1.0) * amount); }
// REQUIRES: llvm
