// The command gives its own name and version, whichever xDSL it runs on.
// RUN: fma-opt --version | filecheck %s
// CHECK: fma-opt {{[0-9.]+}} on xdsl {{[0-9.]+}}
