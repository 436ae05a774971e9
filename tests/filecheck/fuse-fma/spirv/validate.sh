# Serialises the one spirv.module on standard input, and has Khronos's validator check the binary.
set -euo pipefail
sed '1d; /^}$/d' | mlir-translate-22 --no-implicit-module --serialize-spirv | spirv-val -
