// Under guard=decisions, a comparison comes out as with no fusion, through any call in the module.
// That includes a call through a pointer to a static function of the same file.
// RUN: fma-cc -p 'fuse-fma{guard=decisions}' clang-22 -O2 -march=haswell %s -o %t && %t
volatile double a = 0.95, b = 20, c = -19;
volatile int which;

static double line(double a, double b, double c) { return a * b + c; } // 0 unfused.
static double flat(double a, double b, double c) { return c; }
static double (*const shapes[])(double, double, double) = {line, flat};

int main(void) { return shapes[which](a, b, c) * b + which < 0; }
// REQUIRES: llvm, haswell
