// The function returns an integer, and fusion changes it at plain inputs. The checker must report
// a jump, and not call the function more accurate.
// RUN: clang-22 -g -S -emit-llvm %s -o %t.ll
// RUN: fma-check %t.ll -p 'fuse-fma{guard=off target=generic}' --at unit=0.1,span=70,low=-7 > %t.out; test $? = 1 && grep HARM %t.out

unsigned wire_bits(float unit, float span, float low) {
  float value = unit * span + low;
  unsigned bits;
  __builtin_memcpy(&bits, &value, sizeof bits);
  return bits;
}
// REQUIRES: llvm
