"""xDSL's own dialects. They leave their arithmetic to `arith`, but for `varith`'s long sums."""

from fma_dialect.vocabulary.kinds import Kind
from fma_dialect.vocabulary.tables import Table, entries

# A temporary counts as the field that it was loaded from or is stored to. That joins more values
# than it must, so a guard may refuse too much, and never too little.
STENCIL = Table(
    "stencil",
    entries(Kind.ELEMENTWISE, "apply=apply_stencil")
    | entries(Kind.LOAD, "access=neighbour dyn_access=neighbour")
    | entries(Kind.ALIAS, "load buffer cast external_load")
    | entries(Kind.COPY, "store=store_field external_store=store_field")
    | entries(Kind.TEMPORARY, "store_result")
    | entries(Kind.ASSEMBLE, "combine")
    | entries(Kind.OPAQUE, "index=position"),
    inherent_attributes=("offset", "offset_mapping"),
)
CSL_STENCIL = Table(
    "csl_stencil", entries(Kind.LOAD, "access=neighbour") | entries(Kind.REARRANGE, "prefetch")
)
DMP = Table("dmp", entries(Kind.ALIAS, "swap"))
VARITH = Table(
    "varith",
    entries(Kind.PURE, "add=variadic_sum mul=variadic_product") | entries(Kind.ASSEMBLE, "switch"),
)

TABLES = (STENCIL, CSL_STENCIL, DMP, VARITH)
