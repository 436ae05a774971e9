"""`target=auto`: each function is planned for the CPU that it names."""

from xdsl.ir import Operation

from fma_dialect.vocabulary import is_function
from fma_dialect.vocabulary.cpu import cpu_of
from fma_passes.cost.cpus import target_for, unknown_cpu
from fma_passes.cost.targets import GENERIC_TARGET, Target
from fma_passes.remarks import Reason, Remark


class FunctionTargets:
    """Looks up the target of each function, once."""

    def __init__(self) -> None:
        self.remarks: list[Remark] = []
        """A remark for each function that was asked about and names an unknown CPU."""
        self._targets: dict[Operation, Target | None] = {}

    def target_of(self, function: Operation) -> Target | None:
        if function not in self._targets:
            self._targets[function] = self._look_up(function) if is_function(function) else None
        return self._targets[function]

    def _look_up(self, function: Operation) -> Target | None:
        named = cpu_of(function)
        target = target_for(*named)
        if cpu := unknown_cpu(named.cpu, named.tune):
            instead = target.name if target and target.add_ports else GENERIC_TARGET
            detail = f"'{cpu}', so loops are planned as for {instead}"
            self.remarks.append(Remark(Reason.UNKNOWN_TARGET, function, detail=detail))
        return target
