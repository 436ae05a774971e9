// RUN: fma-opt %s -p convert-fma-to-vector | filecheck %s

// CHECK-LABEL: @vector(
// CHECK-NEXT: %r = vector.fma %a, %b, %c {tag} : vector<4xf64>
// CHECK-NEXT: return %r : vector<4xf64>
func.func @vector(%a: vector<4xf64>, %b: vector<4xf64>, %c: vector<4xf64>) -> vector<4xf64> {
  %r = math.fma %a, %b, %c {tag} : vector<4xf64>
  return %r : vector<4xf64>
}

// CHECK-LABEL: @scalar(
// CHECK-NEXT: %r = math.fma %a, %b, %c : f32
// CHECK-NEXT: return %r : f32
func.func @scalar(%a: f32, %b: f32, %c: f32) -> f32 {
  %r = math.fma %a, %b, %c : f32
  return %r : f32
}

// CHECK-LABEL: @precise(
// CHECK-NEXT: %r = math.fma %a, %b, %c {fma.precise} : vector<4xf64>
// CHECK-NEXT: return %r : vector<4xf64>
func.func @precise(%a: vector<4xf64>, %b: vector<4xf64>, %c: vector<4xf64>) -> vector<4xf64> {
  %r = math.fma %a, %b, %c {fma.precise} : vector<4xf64>
  return %r : vector<4xf64>
}
