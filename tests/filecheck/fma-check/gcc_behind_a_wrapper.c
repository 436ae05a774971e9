// Products are fused across statements where GCC stands behind mpicc or ccache's `cc`.
// REQUIRES: llvm, gcc, ccache
// RUN: rm -rf %t.d && mkdir %t.d && cd %t.d
// RUN: printf '#!/bin/sh\nexec gcc "$@"\n' > mpicc; chmod +x mpicc; ln -s $(command -v ccache) cc
// RUN: echo '[{"directory":".","file":"%s","command":"gcc -O2 -c %s"}]' > db.json; fma-check db.json; test $? = 1
// RUN: echo '[{"directory":".","file":"%s","command":"'$PWD'/mpicc -O2 -c %s"}]' > db.json; fma-check db.json; test $? = 1
// RUN: echo '[{"directory":".","file":"%s","command":"'$PWD'/cc -O2 -c %s"}]' > db.json; fma-check db.json; test $? = 1
int rank(double q, int n, int first) {
  double p = q * n;
  return (int)(p - first);
}
