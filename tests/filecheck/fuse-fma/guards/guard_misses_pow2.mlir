// A power with the constant exponent 2 is a product to LLVM, so the domain guard must protect sqrt(x**2 - y**2)
// as it does sqrt(x*x - y*y).
// RUN: fma-opt %s -p fuse-fma,lower-fma | mlir-opt-22 --convert-vector-to-llvm --convert-to-llvm --reconcile-unrealized-casts | mlir-translate-22 --mlir-to-llvmir | clang-22 -w -x ir -O2 --target=x86_64-linux-gnu -march=haswell -S -o %t.s -
// RUN: ! grep -E 'vfn?m(add|sub)' %t.s
func.func @leg(%x: f32, %y: f32) -> f32 {
  %two = arith.constant 2.0 : f32
  %p = math.powf %x, %two fastmath<contract> : f32
  %q = math.powf %y, %two fastmath<contract> : f32
  %d = arith.subf %p, %q fastmath<contract> : f32
  %r = math.sqrt %d : f32
  return %r : f32
}
// REQUIRES: llvm
