"""Which axis of a bare array is which."""

from dipexp.errors import DataError

type Axes = tuple[str | None, ...]
"""A name for each axis; None for one of length 1 that has no role."""
MANY_COILS = 64
"""A longer axis is taken for coils only where it is plainly the shortest."""


def spelled(axes: Axes) -> str:
    return f"data.axes=[{','.join(axis for axis in axes if axis)}]"


def named_axes(shape: tuple[int, ...], names: tuple[str, ...]) -> Axes:
    """Lay the user's names on the array. They may leave out its axes of length 1."""
    if len(names) >= len(shape) or set(shape[len(names) :]) == {1}:
        if set(names[len(shape) :]) <= {"slice", "coil"}:  # MATLAB drops trailing axes of length 1.
            return (*names, *[None] * len(shape))[: len(shape)]
    elif len(names) == sum(size != 1 for size in shape):
        return _spread(shape, names)
    raise DataError(f"{spelled(names)} names {len(names)} axes, but the array's shape is {shape}")


def guess_axes(shape: tuple[int, ...], real: bool) -> Axes:
    """The one sensible reading of a shape, or an error that spells out the candidates."""
    pairs = [axis for axis, size in enumerate(shape) if size == 2] if real else []
    if not pairs:
        return _guess(shape, shape, None)
    pair = pairs[-1]
    if len(pairs) > 1 and pair != len(shape) - 1:
        raise DataError(
            f"more than one axis of {shape} could hold the real and imaginary parts; "
            "name them all, as in data.axes=[complex,coil,row,column]"
        )
    return _guess(shape[:pair] + shape[pair + 1 :], shape, pair)


def _guess(shape: tuple[int, ...], whole: tuple[int, ...], pair: int | None) -> Axes:
    readings = [list(_spread(shape, tuple(names.split()))) for names in _readings(shape)]
    if pair is not None:
        for reading in readings:
            reading.insert(pair, "complex")
    if len(readings) == 1:
        return tuple(readings[0])
    if readings:
        choices = " or ".join(spelled(tuple(reading)) for reading in readings)
        raise DataError(f"an array of shape {whole} can be read in several ways; say {choices}")
    if sum(size > 1 for size in shape) < 2:
        raise DataError(f"an array of shape {whole} has no rows and columns")
    raise DataError(
        f"the axes of an array of shape {whole} need names, from slice, coil, row, column, "
        "partition and complex, as in data.axes=[slice,slice,coil,row,column]"
    )


def _readings(shape: tuple[int, ...]) -> list[str]:
    match [size for size in shape if size != 1]:
        case [_, _]:
            return ["row column"]
        case [first, second, third]:
            if len(shape) == 4 and shape[0] > 1 and shape[1] == 1 and 2 * third > min(second, 16):
                return ["slice row column"]
            if len(shape) == 4 and shape[3] == 1 and first <= min(second, third):
                return ["slice row column"]
            if _are_coils(first, second, third):
                return ["coil row column"]
            if 2 * third <= min(first, second):
                return ["row column coil"]
            if 2 * second <= min(first, third):
                return ["row coil column"]
            if first < min(2 * second, 2 * third, MANY_COILS):
                return ["coil row column"]
            return ["coil row column", "row column coil", "row column partition"]
        case [first, second, third, fourth]:
            if _are_coils(second, third, fourth) or second < min(2 * third, 2 * fourth, MANY_COILS):
                return ["slice coil row column"]
            if 2 * fourth <= min(second, third) and first < min(second, third):
                return ["slice row column coil"]
            return [
                "row column slice coil",
                "row column coil slice",
                "row column partition coil",
                "slice row column coil",
                "slice coil row column",
            ]
    return []


def _are_coils(count: int, rows: int, columns: int) -> bool:
    side = min(rows, columns)
    return 2 * count <= side or count <= min(side, MANY_COILS)


def _spread(shape: tuple[int, ...], names: tuple[str, ...]) -> Axes:
    remaining = iter(names)
    return tuple(None if size == 1 else next(remaining) for size in shape)
