// RUN: fma-opt %s -p fuse-rsqrt | filecheck %s

// CHECK-LABEL: @reciprocal(
// CHECK-NEXT: %r = math.rsqrt %x : f32
// CHECK-NEXT: return %r : f32
func.func @reciprocal(%x: f32) -> f32 {
  %one = arith.constant 1.0 : f32
  %s = math.sqrt %x : f32
  %r = arith.divf %one, %s : f32
  return %r : f32
}

// CHECK-LABEL: @negative(
// CHECK-NEXT: %rsqrt = math.rsqrt %x : f64
// CHECK-NEXT: %r = arith.negf %rsqrt : f64
// CHECK-NEXT: return %r : f64
func.func @negative(%x: f64) -> f64 {
  %k = arith.constant -1.0 : f64
  %s = math.sqrt %x : f64
  %r = arith.divf %k, %s : f64
  return %r : f64
}

// CHECK-LABEL: @splat(
// CHECK-NEXT: %r = math.rsqrt %x : tensor<4xf16>
// CHECK-NEXT: return %r : tensor<4xf16>
func.func @splat(%x: tensor<4xf16>) -> tensor<4xf16> {
  %one = arith.constant dense<1.0> : tensor<4xf16>
  %s = math.sqrt %x : tensor<4xf16>
  %r = arith.divf %one, %s : tensor<4xf16>
  return %r : tensor<4xf16>
}

// CHECK-LABEL: @not_a_splat(
// CHECK-NEXT: %k = arith.constant dense<[1.0, 2.0]> : vector<2xf32>
// CHECK-NEXT: %s = math.sqrt %x : vector<2xf32>
// CHECK-NEXT: %r = arith.divf %k, %s : vector<2xf32>
// CHECK-NEXT: return %r : vector<2xf32>
func.func @not_a_splat(%x: vector<2xf32>) -> vector<2xf32> {
  %k = arith.constant dense<[1.0, 2.0]> : vector<2xf32>
  %s = math.sqrt %x : vector<2xf32>
  %r = arith.divf %k, %s : vector<2xf32>
  return %r : vector<2xf32>
}

// CHECK-LABEL: @root_lives_on(
// CHECK-NEXT: %one = arith.constant 1.0 : f32
// CHECK-NEXT: %s = math.sqrt %x : f32
// CHECK-NEXT: %r = arith.divf %one, %s : f32
// CHECK-NEXT: return %r, %s : f32, f32
func.func @root_lives_on(%x: f32) -> (f32, f32) {
  %one = arith.constant 1.0 : f32
  %s = math.sqrt %x : f32
  %r = arith.divf %one, %s : f32
  return %r, %s : f32, f32
}

// CHECK-LABEL: @root_on_top(
// CHECK-NEXT: %s = math.sqrt %x fastmath<fast> : f32
// CHECK-NEXT: %r = arith.divf %s, %s fastmath<fast> : f32
// CHECK-NEXT: return %r : f32
func.func @root_on_top(%x: f32) -> f32 {
  %s = math.sqrt %x fastmath<fast> : f32
  %r = arith.divf %s, %s fastmath<fast> : f32
  return %r : f32
}

// `arcp` never reaches the rsqrt.
// CHECK-LABEL: @quotients(
// CHECK-NEXT: %r = math.rsqrt %x fastmath<contract> : f32
// CHECK-NEXT: %q = arith.mulf %y, %r fastmath<arcp,contract> : f32
// CHECK-NEXT: return %q, %r : f32, f32
func.func @quotients(%x: f32, %y: f32) -> (f32, f32) {
  %one = arith.constant 1.0 : f32
  %s = math.sqrt %x fastmath<contract,arcp> : f32
  %q = arith.divf %y, %s fastmath<contract,arcp> : f32
  %r = arith.divf %one, %s fastmath<contract,arcp> : f32
  return %q, %r : f32, f32
}

// CHECK-LABEL: @quotient_without_arcp(
// CHECK-NEXT: %s = math.sqrt %x fastmath<contract> : f32
// CHECK-NEXT: %r = arith.divf %y, %s fastmath<contract,arcp> : f32
// CHECK-NEXT: return %r : f32
func.func @quotient_without_arcp(%x: f32, %y: f32) -> f32 {
  %s = math.sqrt %x fastmath<contract> : f32
  %r = arith.divf %y, %s fastmath<contract,arcp> : f32
  return %r : f32
}

// CHECK-LABEL: @power(
// CHECK-NEXT: %r = math.rsqrt %x fastmath<ninf,nsz,afn> : f32
// CHECK-NEXT: return %r : f32
func.func @power(%x: f32) -> f32 {
  %k = arith.constant -0.5 : f32
  %r = math.powf %x, %k fastmath<afn,nsz,ninf> : f32
  return %r : f32
}

// CHECK-LABEL: @power_without_nsz(
// CHECK-NEXT: %k = arith.constant -0.5 : f32
// CHECK-NEXT: %r = math.powf %x, %k fastmath<afn,ninf> : f32
// CHECK-NEXT: return %r : f32
func.func @power_without_nsz(%x: f32) -> f32 {
  %k = arith.constant -0.5 : f32
  %r = math.powf %x, %k fastmath<afn,ninf> : f32
  return %r : f32
}

// CHECK-LABEL: @other_power(
// CHECK-NEXT: %k = arith.constant 0.5 : f32
// CHECK-NEXT: %r = math.powf %x, %k fastmath<fast> : f32
// CHECK-NEXT: return %r : f32
func.func @other_power(%x: f32) -> f32 {
  %k = arith.constant 0.5 : f32
  %r = math.powf %x, %k fastmath<fast> : f32
  return %r : f32
}

// CHECK-LABEL: @precise(
// CHECK-NEXT: %one = arith.constant 1.0 : f32
// CHECK-NEXT: %s = math.sqrt %x fastmath<contract> {fma.precise} : f32
// CHECK-NEXT: %r = arith.divf %one, %s : f32
// CHECK-NEXT: return %r : f32
func.func @precise(%x: f32) -> f32 {
  %one = arith.constant 1.0 : f32
  %s = math.sqrt %x fastmath<contract> {fma.precise} : f32
  %r = arith.divf %one, %s fastmath<contract> : f32
  return %r : f32
}

// CHECK-LABEL: @broadcast(
// CHECK-NEXT: %r = math.rsqrt %x : vector<4xf32>
// CHECK-NEXT: return %r : vector<4xf32>
func.func @broadcast(%x: vector<4xf32>) -> vector<4xf32> {
  %one = arith.constant 1.0 : f32
  %ones = vector.broadcast %one : f32 to vector<4xf32>
  %s = math.sqrt %x : vector<4xf32>
  %r = arith.divf %ones, %s : vector<4xf32>
  return %r : vector<4xf32>
}

// CHECK-LABEL: @stays_outside_the_loop(
// CHECK-NEXT: %r = math.rsqrt %x : f32
// CHECK-NEXT: %sum = affine.for
// CHECK-NEXT:   affine.yield %r : f32
// CHECK-NEXT: }
// CHECK-NEXT: return %sum : f32
func.func @stays_outside_the_loop(%x: f32) -> f32 {
  %one = arith.constant 1.0 : f32
  %s = math.sqrt %x : f32
  %sum = affine.for %i = 0 to 8 iter_args(%t = %x) -> (f32) {
    %r = arith.divf %one, %s : f32
    affine.yield %r : f32
  }
  return %sum : f32
}

// CHECK-LABEL: @negated_one(
// CHECK-NEXT: %rsqrt = math.rsqrt %x : f32
// CHECK-NEXT: %r = arith.negf %rsqrt : f32
// CHECK-NEXT: return %r : f32
func.func @negated_one(%x: f32) -> f32 {
  %one = arith.constant 1.0 : f32
  %k = arith.negf %one : f32
  %s = math.sqrt %x : f32
  %r = arith.divf %k, %s : f32
  return %r : f32
}
