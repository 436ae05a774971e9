// fma-check should take a project's compile_commands.json, and check each file with its own flags.
// RUN: rm -rf %t.d; mkdir %t.d; echo '[{"directory": "%t.d", "file": "%s", "command": "gcc -O2 -DFIRST=3 -c %s"}]' > %t.d/compile_commands.json
// RUN: fma-check %t.d/compile_commands.json > %t; test $? = 1 && grep 'compile_commands.c:4' %t
int rank(double q, int n) { return (int)(q * n - FIRST); }
// REQUIRES: llvm
