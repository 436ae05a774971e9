// Under guard=decisions, a comparison comes out as with no fusion, through any memory or call in the module.
// Here one function writes a global, and its caller compares it.
// RUN: fma-cc -p 'fuse-fma{guard=decisions}' clang-22 -O2 -march=haswell %s -o %t && %t
volatile double input[3] = {0.95, 20, -19};
double level;

__attribute__((noinline)) void step(void) { level = input[0] * input[1] + input[2]; } // 0 unfused.

int main(void) {
  step();
  return level < 0;
}
// REQUIRES: llvm, haswell
