// Guards and keep lists hold through each kind of link, and other sites still fuse.
// REQUIRES: llvm, lld
// RUN: echo %s:14 > %t.keep
// DEFINE: %{build} = fma-cc -p fuse-fma --keep %t.keep clang-22 --target=x86_64-linux-gnu -O2 -march=haswell -fPIC -shared -nostdlib -fuse-ld=lld %s -o %t.so
// DEFINE: %{check} = llvm-objdump-22 -d %t.so | filecheck %s
// RUN: %{build} -flto && %{check}
// RUN: %{build} -flto=thin && %{check}
// RUN: %{build} -flto=thin -ffast-math && %{check}

// CHECK: <guarded>:
int guarded(double q, double n, double first) { return (int)(q * n - first); }
// CHECK-NOT: vfm
// CHECK: <kept>:
double kept(double a, double x, double y) { return a * x + y; }
// CHECK-NOT: vfm
// CHECK: <open>:
// CHECK: vfmadd
double open(double a, double x, double y) { return a * x + y; }
