// A precompiled header under -Winvalid-pch and -Werror works with a keep list, and in a hunt.
// RUN: rm -rf %t.* && mkdir %t.in && cd %t.in
// RUN: echo '#include <cmath>' > pch.h; echo '# empty' > fma.keep
// RUN: g++ -O2 -mfma -x c++-header pch.h && g++ -O2 -mfma -Werror -Winvalid-pch -include pch.h %s -o plain
// RUN: fma-cc --keep fma.keep g++ -O2 -mfma -x c++-header pch.h
// RUN: fma-cc --keep fma.keep g++ -O2 -mfma -Werror -Winvalid-pch -include pch.h %s -o kept
// RUN: fma-bisect -- sh -c 'fma-cc g++ -O2 -x c++-header pch.h && fma-cc g++ -O2 -Werror -Winvalid-pch -include pch.h %s -o t && ./t'
volatile double a = 0.1, b = 10, c = -1;
int main() { return a * b + c != 0; }
// REQUIRES: gcc, haswell
