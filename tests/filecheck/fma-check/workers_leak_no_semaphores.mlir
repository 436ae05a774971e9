// Without fork, a leaked semaphore would be reported in only some runs, so there are ten.
// REQUIRES: thorough
// RUN: mkdir -p %t.site %t.in && for n in 1 2 3 4; do cp %s %t.in/$n.mlir; done
// RUN: printf 'import multiprocessing as m\nm.get_start_method(True) or m.set_start_method("spawn")\n' > %t.site/sitecustomize.py
// RUN: for run in $(seq 10); do PYTHONPATH=%t.site fma-check %t.in -p fuse-fma -j 2 2>&1 > /dev/null; done | cat > %t.err && test ! -s %t.err
func.func @axpy(%a: f32, %x: f32, %y: f32) -> f32 {
  %p = arith.mulf %a, %x : f32
  %r = arith.addf %p, %y : f32
  return %r : f32
}
