// One stencil.apply computes x*x - y*y and the next takes its root. For x == y the result must
// stay 0, so the `edge` guard refuses the site. With the guard off, fma-check does not say ok.
// RUN: fma-opt %s -p fuse-fma --remarks 2> %t.err | filecheck %s
// RUN: grep 'guard edge' %t.err
// RUN: fma-check %s -p 'fuse-fma{guard=off}' > %t.out && grep unsure %t.out
// RUN: grep 'could not be followed through stencil.apply' %t.out
// CHECK: func.func @speed
// CHECK-NOT: math.fma
func.func @speed(%A: !stencil.field<[0,8]xf32>, %B: !stencil.field<[0,8]xf32>, %out: !stencil.field<[0,8]xf32>) {
  %a = stencil.load %A : !stencil.field<[0,8]xf32> -> !stencil.temp<?xf32>
  %b = stencil.load %B : !stencil.field<[0,8]xf32> -> !stencil.temp<?xf32>
  %d = stencil.apply(%u = %a : !stencil.temp<?xf32>, %v = %b : !stencil.temp<?xf32>) -> (!stencil.temp<?xf32>) {
    %x = stencil.access %u[0] : !stencil.temp<?xf32>
    %y = stencil.access %v[0] : !stencil.temp<?xf32>
    %xx = arith.mulf %x, %x : f32
    %yy = arith.mulf %y, %y : f32
    %s = arith.subf %xx, %yy : f32
    stencil.return %s : f32
  }
  %r = stencil.apply(%w = %d : !stencil.temp<?xf32>) -> (!stencil.temp<?xf32>) {
    %x = stencil.access %w[0] : !stencil.temp<?xf32>
    %s = math.sqrt %x : f32
    stencil.return %s : f32
  }
  stencil.store %r to %out(<[0], [8]>) : !stencil.temp<?xf32> to !stencil.field<[0,8]xf32>
  func.return
}
