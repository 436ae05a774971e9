// The user's ccache settings hold. A change to a file that ccache.conf names gives a new object.
// RUN: rm -rf %t.* && mkdir %t.in && cd %t.in
// RUN: echo 'extra_files_to_hash = %t.options' > %t.conf && printf '#!/bin/sh\nexec clang-22 "$@" $(cat %t.options)\n' > %t.clang && chmod +x %t.clang
// RUN: for level in 0 2; do echo -O$level > %t.options; CCACHE_DIR=%t.c1 CCACHE_CONFIGPATH=%t.conf ccache %t.clang -c %s -o %t.plain$level.o || exit; done; ! cmp -s %t.plain0.o %t.plain2.o
// RUN: for level in 0 2; do echo -O$level > %t.options; CCACHE_DIR=%t.c2 CCACHE_CONFIGPATH=%t.conf fma-cc ccache %t.clang -c %s -o %t.$level.o || exit; done; ! cmp -s %t.0.o %t.2.o
int times_seven(int x) { return x * 7; }
// REQUIRES: llvm, ccache
