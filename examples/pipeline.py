"""Fuse a file inside an xDSL pipeline, and print what was decided.

python examples/pipeline.py examples/adam.mlir
"""

import sys
from pathlib import Path

from xdsl.context import Context
from xdsl.parser import Parser
from xdsl.passes import PassPipeline
from xdsl.transforms.common_subexpression_elimination import CommonSubexpressionElimination
from xdsl.universe import Universe

from fma_passes import FuseFmaPass, FuseRsqrtPass

ctx = Context()
for name, dialect in Universe.get_multiverse().all_dialects.items():
    ctx.register_dialect(name, dialect)
module = Parser(ctx, Path(sys.argv[1]).read_text(encoding="utf-8")).parse_module()

PassPipeline((CommonSubexpressionElimination(), FuseRsqrtPass())).apply(ctx, module)
outcome = FuseFmaPass(target="znver3").run(module)

print("changed:", outcome.changed)
for remark in outcome.remarks:
    print(remark.reason, remark.op.name)
