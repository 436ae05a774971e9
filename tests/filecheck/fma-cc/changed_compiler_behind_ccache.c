// In the order `ccache fma-cc COMPILER`, a changed compiler gives a new object.
// RUN: rm -rf %t.* && mkdir %t.in && cd %t.in
// RUN: mkdir -p %t.bin; for level in 0 2; do printf '#!/bin/sh\nexec clang-22 "$@" -O'$level'\n' > %t.bin/myclang; test $level = 0 || echo '# newer' >> %t.bin/myclang; chmod +x %t.bin/myclang; PATH=%t.bin:$PATH CCACHE_DIR=%t.cache ccache fma-cc myclang -c %s -o %t.$level.o || exit; done
// RUN: ! cmp -s %t.0.o %t.2.o
// So does another compiler of the same name that comes first on PATH.
// RUN: for level in 0 2; do mkdir $level; printf '#!/bin/sh\nexec clang-22 "$@" -O'$level'\n' > $level/cc; chmod +x $level/cc; PATH=$PWD/$level:$PATH CCACHE_SLOPPINESS=include_file_mtime,include_file_ctime CCACHE_DIR=%t.cache ccache fma-cc cc -c %s -o $level.o || exit; done
// RUN: ! cmp -s 0.o 2.o
int times_seven(int x) { return x * 7; }
// REQUIRES: llvm, ccache
