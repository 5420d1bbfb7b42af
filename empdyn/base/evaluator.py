"""The compiled evaluator: values and exact first derivatives of any `Program`."""

import math

import numpy as np

from empdyn.base.arrays import Floats, Ints, inner_kernel, kernel

# fmt: off
_NAMES = ("mul", "add_product", "add", "sub", "div", "neg", "pow", "sin", "cos", "tan",
          "exp", "log", "sqrt", "abs", "tanh", "atan", "sign", "step", "min", "max")
(_MUL, _ADD_PRODUCT, _ADD, _SUB, _DIV, _NEG, _POW, _SIN, _COS, _TAN,
 _EXP, _LOG, _SQRT, _ABS, _TANH, _ATAN, _SIGN, _STEP, _MIN, _MAX) = range(len(_NAMES))
# fmt: on
OPCODES = {name: code for code, name in enumerate(_NAMES)}


@inner_kernel
def _value(op: int, a: float, b: float) -> float:
    if op == _ADD:
        return a + b
    if op == _SUB:
        return a - b
    if op == _DIV:
        return a / b
    if op == _NEG:
        return -a
    if op == _POW:
        return a**b
    if op == _SIN:
        return math.sin(a)
    if op == _COS:
        return math.cos(a)
    if op == _TAN:
        return math.tan(a)
    if op == _EXP:
        return math.exp(a)
    if op == _LOG:
        return math.log(a)
    if op == _SQRT:
        return math.sqrt(a)
    if op == _ABS:
        return abs(a)
    if op == _TANH:
        return math.tanh(a)
    if op == _ATAN:
        return math.atan(a)
    if op == _SIGN:
        return np.sign(a)
    if op == _STEP:
        return 1.0 if a >= 0 else 0.0
    return a if (a < b) == (op == _MIN) else b


@inner_kernel
def _slopes(op: int, a: float, b: float, value: float) -> tuple[float, float]:
    """The derivatives of an instruction's value by its two operands."""
    if op == _ADD:
        return 1.0, 1.0
    if op == _SUB:
        return 1.0, -1.0
    if op == _DIV:
        return 1.0 / b, -value / b
    if op == _NEG:
        return -1.0, 0.0
    if op == _POW:
        if a == 0:
            return (1.0 if b == 1 else 0.0), 0.0
        return b * value / a, value * math.log(abs(a))
    if op == _SIN:
        return math.cos(a), 0.0
    if op == _COS:
        return -math.sin(a), 0.0
    if op == _TAN:
        return 1.0 + value * value, 0.0
    if op == _EXP:
        return value, 0.0
    if op == _LOG:
        return 1.0 / a, 0.0
    if op == _SQRT:
        return (0.5 / value if value > 0 else 0.0), 0.0
    if op == _ABS:
        return np.sign(a), 0.0
    if op == _TANH:
        return 1.0 - value * value, 0.0
    if op == _ATAN:
        return 1.0 / (1.0 + a * a), 0.0
    if op >= _MIN:
        return (1.0, 0.0) if value == a else (0.0, 1.0)
    return 0.0, 0.0


# Slots are indexed unsigned, which spares each access a test for a negative index.
@inner_kernel
def run(code: Ints, slots: Floats) -> None:
    """Execute every instruction, given the variables and parameters in their slots."""
    for i in range(code.shape[0]):
        op, a, b = code[i, 0], slots[np.uint64(code[i, 2])], slots[np.uint64(code[i, 3])]
        if op == _MUL:
            value = a * b
        elif op == _ADD_PRODUCT:
            value = a * b + slots[np.uint64(code[i, 4])]
        else:
            value = _value(op, a, b)
        slots[np.uint64(code[i, 1])] = value


@inner_kernel
def differentiate(code: Ints, outputs: Ints, output: int, slots: Floats, slopes: Floats) -> None:
    """After `run`, put the derivative of one expression by every slot in `slopes`.

    One backward sweep costs the same however many parameters there are.
    """
    for slot in range(slopes.shape[0]):
        slopes[slot] = 0.0
    slopes[outputs[output, 2]] = 1.0
    for row in range(outputs[output, 1] - 1, outputs[output, 0] - 1, -1):
        i = np.uint64(row)
        op, result, a, b = code[i, 0], np.uint64(code[i, 1]), np.uint64(code[i, 2]), np.uint64(code[i, 3])
        weight = slopes[result]
        if op <= _ADD_PRODUCT:
            by_a, by_b = slots[b], slots[a]
            if op == _ADD_PRODUCT:
                slopes[np.uint64(code[i, 4])] += weight
        elif weight == 0:
            continue
        else:
            by_a, by_b = _slopes(op, slots[a], slots[b], slots[result])
        slopes[a] += weight * by_a
        if by_b != 0:
            slopes[b] += weight * by_b


@kernel
def evaluate_rows(code: Ints, outputs: Ints, slots: Floats, rows: Floats) -> Floats:
    values = np.empty((rows.shape[0], outputs.shape[0]))
    for row in range(rows.shape[0]):
        for j in range(rows.shape[1]):
            slots[j] = rows[row, j]
        run(code, slots)
        for output in range(outputs.shape[0]):
            values[row, output] = slots[outputs[output, 2]]
    return values


@kernel
def linearize_rows(code: Ints, outputs: Ints, slots: Floats, rows: Floats, count: int) -> tuple[Floats, Floats]:
    values = np.empty((rows.shape[0], outputs.shape[0]))
    jacobian = np.empty((rows.shape[0], outputs.shape[0], count))
    slopes = np.empty(slots.shape[0])
    for row in range(rows.shape[0]):
        for j in range(rows.shape[1]):
            slots[j] = rows[row, j]
        run(code, slots)
        for output in range(outputs.shape[0]):
            values[row, output] = slots[outputs[output, 2]]
            differentiate(code, outputs, output, slots, slopes)
            for j in range(count):
                jacobian[row, output, j] = slopes[j]
    return values, jacobian
