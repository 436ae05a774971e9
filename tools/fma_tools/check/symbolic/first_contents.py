"""What a buffer holds before the function writes to it: a constant's bytes, or inputs."""

from collections import defaultdict
from collections.abc import Hashable
from functools import partial

from xdsl.ir import Attribute, Operation

from fma_dialect.vocabulary.data_layout import Image
from fma_tools.check.numerics.formats import Scalar, width_of
from fma_tools.check.numerics.graph import LookupTable
from fma_tools.check.symbolic.cells import Cells, Contents
from fma_tools.check.symbolic.globals import Globals, Symbol
from fma_tools.check.symbolic.values import Buffer, Pointer, Unsupported, Value, byte_size
from fma_tools.check.symbolic.world import World


class FirstContents:
    """The initial contents of all buffers on one side. The two sides may have other constants."""

    def __init__(self, world: World, globals_: Globals) -> None:
        self.world, self._globals = world, globals_
        self.symbols: dict[Buffer, Symbol] = {}
        self.pointees: dict[Buffer, dict[Buffer, None]] = defaultdict(dict)
        """For each buffer, the buffers whose addresses were read from its unknown contents."""
        self.half_written: set[Buffer] = set()
        self.read_from: set[Hashable] = set()
        """The unevaluated ops whose unknown writes have been read."""
        self.buffers_read: set[Buffer] = set()
        """The buffers from which the function read a byte that it had not written."""
        self._cells: dict[Buffer, Cells] = {}

    def address_of(self, name: str, user: Operation, type_: Attribute | None = None) -> Pointer:
        symbol = self._globals.symbol(name, user)
        pointer = self.world.pointer(("global", symbol.name), symbol.name, type_)
        self.symbols[pointer.buffer] = symbol
        if symbol.image:
            pointer.buffer.size = symbol.image.size
        return pointer

    def is_constant(self, buffer: Buffer) -> bool:
        return buffer in self.symbols and self.symbols[buffer].is_constant

    def is_guess(self, buffer: Buffer) -> bool:
        """Whether the buffer's initial contents are a guess, and not the caller's to choose."""
        is_table = buffer in self.symbols and self.symbols[buffer].has_own_value
        return buffer.is_guess or buffer.is_local or is_table or buffer in self.half_written

    def table(self, buffer: Buffer) -> LookupTable | None:
        if buffer in self.symbols and (image := self.symbols[buffer].image) and image.size:
            return LookupTable(image.data, image.size, self.world.layout.is_big_endian)
        return None

    def cells(self, buffer: Buffer) -> Cells:
        """Returns the buffer's initial cells, which are shared and must not be written to."""
        if buffer not in self._cells:
            symbol = self.symbols.get(buffer)
            rest = self.unknown(buffer, None, is_guess=False)
            if symbol and symbol.image:
                rest = partial(self._from_image, symbol.image, symbol.user, rest)
            self._cells[buffer] = Cells(self.world, rest)
        return self._cells[buffer]

    def unknown(self, buffer: Buffer, origin: Hashable, *, is_guess: bool) -> Contents:
        """Returns contents whose bytes become inputs when first read, and then stay the same.

        `origin` is the op that may have written them, if any.
        """
        world, family = self.world, (buffer.key, origin) if origin else buffer.key

        def new(offset: int, type_: Scalar | None) -> Value:
            value: Value
            guessed = is_guess or self.is_guess(buffer)
            if type_ is None:
                name = f"{buffer.name}.{offset // world.layout.pointer_size}"
                value = world.pointer((family, offset), name, is_guess=guessed)
            else:
                index = (offset // byte_size(type_),)
                value = world.input(family, buffer.name, type_, index, offset, is_guess=guessed)
            cells.values[offset] = value
            return value

        cells = Cells(world, new)
        shared = world.inputs_in_memory.setdefault(family, cells.read)

        def read(offset: int, type_: Scalar | None) -> Value:
            self.read_from.add(origin)
            self.buffers_read.add(buffer)
            if isinstance(value := shared(offset, type_), Pointer):
                self.pointees[buffer][value.buffer] = None
            return value

        return read

    def _from_image(
        self, image: Image, user: Operation, outside: Contents, offset: int, type_: Scalar | None
    ) -> Value:
        world = self.world
        size = world.size_of(type_)
        if not 0 <= offset <= image.size - size:
            world.sizes.is_too_large = True
            return outside(offset, type_)
        if offset in image.addresses:
            name, start = image.addresses[offset]
            if not name:
                raise Unsupported
            pointer = Pointer(self.address_of(name, user).buffer, world.graph.constant(start))
            return world.as_type(pointer, type_)
        data = bytes(image.data[at % len(image.data)] for at in range(offset, offset + size))
        bits = int.from_bytes(data, "big" if world.layout.is_big_endian else "little")
        return world.as_type(world.graph.constant(bits, width_of(type_ or 8 * size)), type_)
