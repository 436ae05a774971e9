// A row shows the name of its function, however long the signature is.
// REQUIRES: llvm, bear, haswell
// RUN: rm -rf %t.d && mkdir %t.d && cd %t.d
// RUN: bear -- clang++-22 -O2 -march=haswell -c %s -o a.o
// RUN: fma-check compile_commands.json > report || true
// RUN: cat report && grep -q SignedArea report
namespace PlanarGeometry {
template <class T> struct Vertex { T x, y; };
template <class T> double SignedArea(const Vertex<T> &a, const Vertex<T> &b) { return a.x * b.y - a.y * b.x; }
template double SignedArea(const Vertex<double> &, const Vertex<double> &);
}
