"""The third side of a right triangle, op by op and under `jit`."""

from typing import Any

import jax
import jax.numpy as jnp


def leg(hypotenuse: Any, side: Any) -> Any:
    return jnp.sqrt(hypotenuse * hypotenuse - side * side)


def speed(time: Any, power: Any, energy: Any) -> Any:
    return jnp.sqrt(power * time + energy)


x = jnp.float32(0.1)

if __name__ == "__main__":
    print("op by op:", leg(x, x))
    print("under jit:", jax.jit(leg)(x, x))
