"""The sums that a vectoriser may still regroup. It recognises a sum by its add, not by an FMA.

    for ... iter_args(%sum) {
      %next = addf %sum, %p fastmath<reassoc,contract>
      yield %next
    }

Fusing %next now would keep the loop scalar, so it is left for the back end.
"""

from xdsl.ir import Operation

from fma_dialect.ir import element_type
from fma_dialect.permission import OPTIMISED, REASSOC, common_flags, flags_of
from fma_passes.analysis.loops import Loop
from fma_passes.analysis.survey import Survey


class Reductions:
    """The set of adds in sum reductions that a vectoriser may still regroup."""

    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self._is_optimised = OPTIMISED in survey.root.attributes
        self._adds: dict[Loop, set[Operation]] = {}

    def __contains__(self, add: Operation) -> bool:
        loop = self._survey.loop_around(add)
        if self._is_optimised or loop is None or not loop.innermost or not flags_of(add) >= REASSOC:
            return False
        if loop not in self._adds:
            free = (adds for adds in loop.sum_reductions if common_flags(adds) >= REASSOC)
            self._adds[loop] = {each for adds in free for each in adds}
        (type_,) = add.result_types
        return add in self._adds[loop] and element_type(type_) is type_
