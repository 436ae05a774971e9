// RUN: fma-opt %s -p unfuse-fma | filecheck %s
// RUN: fma-opt %s -p 'unfuse-fma{pin=true types=f32},fuse-fma{assume=fast types=f32}' | filecheck %s --check-prefix=PIN

// CHECK-LABEL: @add(
// CHECK-NEXT: %product = arith.mulf %a, %b : f32
// CHECK-NEXT: %r = arith.addf %product, %c : f32
// CHECK-NEXT: return %r : f32
// PIN-LABEL: @add(
// PIN-NEXT: %product = arith.mulf %a, %b {fma.precise} : f32
// PIN-NEXT: %r = arith.addf %product, %c {fma.precise} : f32
// PIN-NEXT: return %r : f32
func.func @add(%a: f32, %b: f32, %c: f32) -> f32 {
  %r = math.fma %a, %b, %c : f32
  return %r : f32
}

// CHECK-LABEL: @minus_addend(
// CHECK-NEXT: %product = arith.mulf %a, %b : f32
// CHECK-NEXT: %r = arith.subf %product, %c : f32
// CHECK-NEXT: return %r : f32
// PIN-LABEL: @minus_addend(
// PIN-NEXT: %product = arith.mulf %a, %b {fma.precise} : f32
// PIN-NEXT: %r = arith.subf %product, %c {fma.precise} : f32
// PIN-NEXT: return %r : f32
func.func @minus_addend(%a: f32, %b: f32, %c: f32) -> f32 {
  %n = arith.negf %c : f32
  %r = math.fma %a, %b, %n : f32
  return %r : f32
}

// CHECK-LABEL: @minus_product(
// CHECK-NEXT: %product = arith.mulf %a, %b : f32
// CHECK-NEXT: %r = arith.subf %c, %product : f32
// CHECK-NEXT: return %r : f32
// PIN-LABEL: @minus_product(
// PIN-NEXT: %product = arith.mulf %a, %b {fma.precise} : f32
// PIN-NEXT: %r = arith.subf %c, %product {fma.precise} : f32
// PIN-NEXT: return %r : f32
func.func @minus_product(%a: f32, %b: f32, %c: f32) -> f32 {
  %n = arith.negf %b : f32
  %r = math.fma %a, %n, %c : f32
  return %r : f32
}

// CHECK-LABEL: @flags(
// CHECK-NEXT: %product = arith.mulf %a, %b fastmath<reassoc,nsz,arcp,contract,afn> {tag} : f32
// CHECK-NEXT: %r = arith.addf %product, %c fastmath<reassoc,nsz,arcp,contract,afn> {tag} : f32
// CHECK-NEXT: return %r : f32
// PIN-LABEL: @flags(
// PIN-NEXT: %product = arith.mulf %a, %b fastmath<reassoc,nsz,arcp,afn> {tag, fma.precise} : f32
// PIN-NEXT: %r = arith.addf %product, %c fastmath<nsz,arcp,afn> {tag, fma.precise} : f32
// PIN-NEXT: return %r : f32
func.func @flags(%a: f32, %b: f32, %c: f32) -> f32 {
  %r = math.fma %a, %b, %c fastmath<fast> {tag} : f32
  return %r : f32
}

// CHECK-LABEL: @strict(
// CHECK-NEXT: %r = math.fma %a, %b, %c fastmath<nsz> : f32
// CHECK-NEXT: return %r : f32
// PIN-LABEL: @strict(
// PIN-NEXT: %r = math.fma %a, %b, %c fastmath<nsz> : f32
// PIN-NEXT: return %r : f32
func.func @strict(%a: f32, %b: f32, %c: f32) -> f32 {
  %r = math.fma %a, %b, %c fastmath<nsz> : f32
  return %r : f32
}

// CHECK-LABEL: @precise(
// CHECK-NEXT: %r = math.fma %a, %b, %c {fma.precise} : f32
// CHECK-NEXT: return %r : f32
// PIN-LABEL: @precise(
// PIN-NEXT: %r = math.fma %a, %b, %c {fma.precise} : f32
// PIN-NEXT: return %r : f32
func.func @precise(%a: f32, %b: f32, %c: f32) -> f32 {
  %r = math.fma %a, %b, %c {fma.precise} : f32
  return %r : f32
}

// CHECK-LABEL: @double(
// CHECK-NEXT: %product = arith.mulf %a, %b : f64
// CHECK-NEXT: %r = arith.addf %product, %c : f64
// CHECK-NEXT: return %r : f64
// PIN-LABEL: @double(
// PIN-NEXT: %r = math.fma %a, %b, %c : f64
// PIN-NEXT: return %r : f64
func.func @double(%a: f64, %b: f64, %c: f64) -> f64 {
  %r = math.fma %a, %b, %c : f64
  return %r : f64
}
