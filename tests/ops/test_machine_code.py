"""The grid kernel, as compiled, does not branch on the magnitude. This needs the toolkit but no GPU."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from support.environment import BINARY, ROOT, cuda_tool

pytestmark = pytest.mark.unsanitized

INSTRUCTION = re.compile(r"/\*[0-9a-f]{4,}\*/\s+(?:@!?(U?P\d)\s+)?([A-Z0-9_]+)\S*\s*(.*?);")
PREDICATE = re.compile(r"\bU?P\d\b")
LEADING_PREDICATES = re.compile(r"(?:U?R\w+, )?(?:U?P[\dT], ){1,2}")
FLOAT_COMPARISONS = ("FSETP", "DSETP", "HSETP2", "FCHK")
BRANCHES = ("BRA", "BRX", "JMP", "EXIT", "RET", "BREAK")


def cuobjdump(*arguments):
    nvdisasm_folder = str(Path(cuda_tool("nvdisasm")).parent)
    return subprocess.check_output(
        [cuda_tool("cuobjdump"), *arguments], text=True, env={"PATH": nvdisasm_folder}
    )


def functions_named(word, binary):
    """The listing of each such function, once for every architecture."""
    names = set(re.findall(rf"Function (\w*{word}\w*):", cuobjdump("-res-usage", binary)))
    return cuobjdump("-sass", "-fun", ",".join(names), binary).split("Function : ")[1:]


def branches_on_values(listing):
    """Calls, which division and roots make for special values, and branches on a comparison of floats."""
    found, from_floats = [], set()
    for instruction in INSTRUCTION.finditer(listing):
        guard, opcode, operands = instruction.groups()
        leading = LEADING_PREDICATES.match(operands)
        end = leading.end() if leading and opcode not in BRANCHES else 0
        written, read = set(PREDICATE.findall(operands[:end])), {guard, *PREDICATE.findall(operands[end:])}
        if opcode == "CALL" or (opcode in BRANCHES and read & from_floats):
            found.append(instruction[0])
        if opcode in FLOAT_COMPARISONS or read & from_floats:
            from_floats |= written
        else:
            from_floats -= written
    return found


def test_the_grid_kernel_has_no_branch_on_the_magnitude():
    if b".nv_fatbin" not in BINARY.read_bytes():
        pytest.skip("built without CUDA")
    kernels = functions_named("grid", BINARY)
    assert kernels
    for listing in kernels:
        assert "MUFU.RSQ" in listing
        assert not branches_on_values(listing)


@pytest.mark.parametrize(
    "body", ["if (*r > 0) for (int i = 1; i < n; i++) r[i] *= r[i - 1];", "*r = n / *r;"]
)
def test_the_check_finds_a_branch_that_is_there(tmp_path, body):
    (tmp_path / "grid.cu").write_text(f"__global__ void grid(float *r, int n) {{ {body} }}")
    asked = ["make", "--silent", f"NVCC={cuda_tool('nvcc')}", "CUDA=1", "cuda-host-compiler"]
    host_compiler = subprocess.check_output(asked, cwd=ROOT, text=True, env=os.environ | {"MAKEFLAGS": ""})
    command = [cuda_tool("nvcc"), "-ccbin", host_compiler.strip(), "--cubin", "-arch=sm_90", "grid.cu"]
    subprocess.run(command, cwd=tmp_path, check=True)
    (listing,) = functions_named("grid", tmp_path / "grid.cubin")
    assert branches_on_values(listing)
