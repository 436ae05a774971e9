"""The dialect's op and attribute."""

from typing import ClassVar

from xdsl.dialects.builtin import AnyFloat, AnyFloatConstr, UnrankedTensorType, container_of
from xdsl.ir import Attribute, Dialect, SSAValue
from xdsl.irdl import (
    IRDLOperation,
    ParamAttrConstraint,
    VarConstraint,
    irdl_op_definition,
    operand_def,
    result_def,
    traits_def,
)
from xdsl.traits import Pure

PRECISE = "fma.precise"
"""The unit attribute that opts out an op and everything inside it."""


@irdl_op_definition
class FenceOp(IRDLOperation):
    """An identity that no fusion crosses."""

    name = "fma.fence"

    T: ClassVar[VarConstraint[Attribute]] = VarConstraint(
        "T", container_of(AnyFloat) | ParamAttrConstraint(UnrankedTensorType, (AnyFloatConstr,))
    )
    value = operand_def(T)
    result = result_def(T)

    traits = traits_def(Pure())
    assembly_format = "$value attr-dict `:` type($result)"

    def __init__(self, value: SSAValue) -> None:
        super().__init__(operands=[value], result_types=[value.type])


FMA = Dialect("fma", [FenceOp])
