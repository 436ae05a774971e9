// A walk down a binary tree, whose pointers double at each step, is checked within its budget.
// RUN: clang-22 -g -S -emit-llvm %s -o %t.ll
// RUN: fma-check %t.ll -p 'fuse-fma{guard=off target=generic}' | grep '^kernels: 1 .*not checked: 0'
struct Node { struct Node *left, *right; double value; };

double walk(struct Node *node, double x) {
  double sum = 0;
  while (node) {
    sum = sum * x + node->value;
    node = x < node->value ? node->left : node->right;
  }
  return sum;
}
// REQUIRES: llvm
