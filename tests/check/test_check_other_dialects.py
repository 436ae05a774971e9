"""A difference of squares reaches a root through ops that the checker cannot evaluate.

The guard must see it where the vocabulary knows the way, and the checker must never say ok.
"""

import json

import pytest

from support import command

FIELD, TEMP, RESULT = "!stencil.field<[0,8]xf32>", "!stencil.temp<?xf32>", "!stencil.result<f32>"
DIFFERENCE = """
  %xx = arith.mulf %x, %x : f32
  %yy = arith.mulf %y, %y : f32
  %d = arith.subf %xx, %yy : f32
"""
ROOT_OF_V = "%r = math.sqrt %v : f32\n"


def function(body):
    return f"""func.func @f(%x: f32, %y: f32, %i: index, %c: i1, %m: memref<4xf32>,
        %A: {FIELD}, %B: {FIELD}) -> f32 {{
      {body}
      return %{"r" if body.endswith(ROOT_OF_V) or "%r = " + '"' in body else "x"} : f32
    }}"""


def producer(end="stencil.return %d : f32", gives=f"-> ({TEMP})", names="%t ="):
    body = f"%x2 = %x : f32, %y2 = %y : f32) {gives} {{ {DIFFERENCE} {end} }}"
    body = body.replace("%x, %x", "%x2, %x2").replace("%y, %y", "%y2, %y2")
    return f"{names} stencil.apply({body}\n"


def consumer(source="%t", type_=TEMP, access="stencil.access %w[0]", last="math.sqrt %v : f32"):
    return f"""%u = stencil.apply(%w = {source} : {type_}, %j = %i : index) -> ({TEMP}) {{
      %v = {access} : {type_}
      %s = {last}
      stencil.return %s : f32
    }}
    stencil.store %u to %B(<[0], [8]>) : {TEMP} to {FIELD}"""


STORE = f"stencil.store %t to %A(<[0], [8]>) : {TEMP} to {FIELD}\n"
FOLLOWED = {
    "dyn_access": producer() + consumer(access="stencil.dyn_access %w[%j] in <[0]> : <[1]>"),
    "buffer": producer() + f"%b = stencil.buffer %t : {TEMP} -> {TEMP}\n" + consumer("%b"),
    "field": producer()
    + STORE
    + f"%k = stencil.cast %A : {FIELD} -> {FIELD}\n%b = stencil.load %k : {FIELD} -> {TEMP}\n"
    + consumer("%b"),
    "combine": producer()
    + f"%a = stencil.load %A : {FIELD} -> {TEMP}\n"
    + f"%b = stencil.combine 0 at 4 lower = (%a : {TEMP}) upper = (%t : {TEMP}) : {TEMP}\n"
    + consumer("%b"),
    "store_result": producer(
        f"%e = stencil.store_result %d : {RESULT} stencil.return %e : {RESULT}"
    )
    + consumer(),
    "unrolled": producer(
        "stencil.return %d, %x2, %x2, %x2 unroll <[2]> : f32, f32, f32, f32",
        f"-> ({TEMP}, {TEMP})",
        "%t, %other =",
    )
    + consumer(),
    "bufferized": producer(gives=f"outs (%A : {FIELD})", names="")
    + "to <[0], [8]>\n"
    + consumer("%A", FIELD),
    "scalar argument": DIFFERENCE
    + f"""%t = stencil.apply(%v = %d : f32) -> ({TEMP}) {{
        %s = math.sqrt %v : f32
        stencil.return %s : f32
      }}\n"""
    + STORE,
    "unknown region": DIFFERENCE
    + """%r = "own.scope"(%d) ({ ^entry(%v: f32):
        %s = math.sqrt %v : f32
        "own.yield"(%s) : (f32) -> ()
      }) : (f32) -> f32""",
    "varith.switch": DIFFERENCE
    + "%v = varith.switch %i : index -> f32, [default: %x, 0: %d]\n"
    + ROOT_OF_V,
}
STORED = DIFFERENCE + "memref.store %d, %m[%i] : memref<4xf32>\n"
UNKNOWN = {
    "reads memory": STORED + '%r = "own.norm"(%m) : (memref<4xf32>) -> f32',
    "works in place": STORED + '"own.sqrt"(%m) : (memref<4xf32>) -> ()',
    "to a tensor": STORED
    + "%t = bufferization.to_tensor %m restrict : memref<4xf32> to tensor<4xf32>\n"
    + "%v = tensor.extract %t[%i] : tensor<4xf32>\n"
    + ROOT_OF_V,
    "through a view": STORED
    + "%w = memref.reinterpret_cast %m to offset: [0], sizes: [4], strides: [1]"
    + " : memref<4xf32> to memref<4xf32>\n"
    + "%v = memref.load %w[%i] : memref<4xf32>\n"
    + ROOT_OF_V,
    "a later lane": DIFFERENCE
    + '%l = "vector.from_elements"(%x, %d) : (f32, f32) -> vector<2xf32>\n'
    + '%w = "vector.extract_strided_slice"(%l) <{offsets = [1], sizes = [1], strides = [1]}>'
    + " : (vector<2xf32>) -> vector<1xf32>\n"
    + "%v = vector.extract %w[0] : f32 from vector<1xf32>\n"
    + ROOT_OF_V,
    "carried": """%r = "own.loop"(%y) ({ ^entry(%v: f32):"""
    + DIFFERENCE
    + """%s = math.sqrt %v : f32
        memref.store %s, %m[%i] : memref<4xf32>
        "own.yield"(%d) : (f32) -> ()
      }) : (f32) -> f32""",
}


def checked(body):
    done = command("fma-check", "-", "-pfuse-fma{guard=off}", "--json", text=function(body))
    assert done.returncode in (0, 1), done.stderr or done.stdout
    return json.loads(done.stdout)["kernels"][0]


def remarks(body):
    done = command("fma-opt", "-pfuse-fma", "--remarks", text=function(body))
    assert done.returncode == 0, done.stderr
    return done.stderr


@pytest.mark.parametrize("name", FOLLOWED)
def test_the_guard_follows_the_value(name):
    assert "guard edge" in remarks(FOLLOWED[name])


@pytest.mark.parametrize("name", FOLLOWED | UNKNOWN)
def test_the_checker_says_that_it_lost_the_value(name):
    assert checked((FOLLOWED | UNKNOWN)[name])["lost_in"]


def test_a_stencil_whose_result_is_only_stored_is_fused_and_checked():
    body = f"%a = stencil.load %A : {FIELD} -> {TEMP}\n" + producer()
    body += STORE.replace("%A", "%B")
    assert "fused into" in remarks(body)
    assert checked(body)["changed"] and not checked(body)["lost_in"]


def test_the_integer_guard_follows_a_value_out_of_a_stencil():
    assert "guard integer" in remarks(producer() + consumer(last="math.floor %v : f32"))


@pytest.mark.parametrize(("offset", "remark"), [(0, "guard equal-products"), (1, "fused into")])
def test_accesses_are_equal_only_at_one_offset(offset, remark):
    body = f"""%a = stencil.load %A : {FIELD} -> {TEMP}
      %t = stencil.apply(%w = %a : {TEMP}, %k = %x : f32) -> ({TEMP}) {{
        %left = stencil.access %w[0] : {TEMP}
        %right = stencil.access %w[{offset}] : {TEMP}
        %p = arith.mulf %k, %left : f32
        %q = arith.mulf %k, %right : f32
        %d = arith.subf %p, %q : f32
        stencil.return %d : f32
      }}"""
    assert remark in remarks(body)


@pytest.mark.parametrize(
    "body",
    [
        DIFFERENCE + "%v = varith.mul %y, %y, %d : f32\n" + ROOT_OF_V,
        DIFFERENCE.replace("arith.mulf %y, %y", "varith.mul %y, %y, %one").replace(
            "%xx =", "%one = arith.constant 1.0 : f32 %xx ="
        )
        + "%v = fma.fence %d : f32\n"
        + ROOT_OF_V,
    ],
)
def test_varith_is_guarded_and_evaluated(body):
    assert "guard edge" in remarks(body)
    assert checked(body)["status"] == "harm"
