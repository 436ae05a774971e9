// RUN: fma-opt %s -p fuse-rsqrt --remarks -o /dev/null 2>&1 | filecheck %s

llvm.func @quotient(%x: f64, %y: f64) -> f64 {
  %s = llvm.intr.sqrt(%x) {fastmathFlags = #llvm.fastmath<fast>} : (f64) -> f64
  // CHECK: .mlir:6:{{.*}} LLVM has no rsqrt to emit; {{.*}} [unsupported] (with llvm.intr.sqrt at 4:
  %r = llvm.fdiv %y, %s {fastmathFlags = #llvm.fastmath<fast>} : f64
  llvm.return %r : f64
}

// Only a root that would have become an rsqrt gets the remark.
llvm.func @root_over_a_number(%x: f64, %y: f64) -> f64 {
  %s = llvm.intr.sqrt(%x) {fastmathFlags = #llvm.fastmath<fast>} : (f64) -> f64
  %r = llvm.fdiv %s, %y {fastmathFlags = #llvm.fastmath<fast>} : f64
  llvm.return %r : f64
}

llvm.func @other_power(%x: f64) -> f64 {
  %k = llvm.mlir.constant(0.5 : f64) : f64
  %r = llvm.intr.pow(%x, %k) {fastmathFlags = #llvm.fastmath<fast>} : (f64, f64) -> f64
  llvm.return %r : f64
}

llvm.func @power(%x: f64) -> f64 {
  %k = llvm.mlir.constant(-0.5 : f64) : f64
  // CHECK-NEXT: .mlir:26:{{.*}} LLVM has no rsqrt to emit
  %r = llvm.intr.pow(%x, %k) {fastmathFlags = #llvm.fastmath<fast>} : (f64, f64) -> f64
  llvm.return %r : f64
}
