// The domain guard must hold when a vector.shape_cast stands between the products and their difference.
// The pair is refused as a barrier but keeps `contract`, so LLVM fuses it and x = y = 0.1 gives NaN.
// RUN: fma-opt %s -p fuse-fma,lower-fma | mlir-opt-22 --convert-vector-to-llvm --convert-to-llvm --reconcile-unrealized-casts | mlir-translate-22 --mlir-to-llvmir | clang-22 -w -x ir -O2 --target=x86_64-linux-gnu -march=haswell -S -o %t.s -
// RUN: ! grep -E 'vfn?m(add|sub)' %t.s
func.func @leg(%x: vector<1x8xf32>, %y: vector<1x8xf32>) -> vector<8xf32> {
  %p = arith.mulf %x, %x fastmath<contract> : vector<1x8xf32>
  %q = arith.mulf %y, %y fastmath<contract> : vector<1x8xf32>
  %s = vector.shape_cast %p : vector<1x8xf32> to vector<8xf32>
  %t = vector.shape_cast %q : vector<1x8xf32> to vector<8xf32>
  %d = arith.subf %s, %t fastmath<contract> : vector<8xf32>
  %r = math.sqrt %d : vector<8xf32>
  return %r : vector<8xf32>
}
// REQUIRES: llvm
