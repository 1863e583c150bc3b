"""Builds `kernels.py` once for an installation and processor, and loads the result.

Numba has a cache of its own, but reading it takes all of Numba: 0.4 s and 70 MB for each process.
"""

from collections.abc import Callable
from contextlib import suppress
from ctypes import PYFUNCTYPE
from hashlib import sha256
from pathlib import Path
from typing import Any

import llvmlite
from llvmlite import binding as llvm
from platformdirs import user_cache_path

_HERE = Path(__file__).parent
_CHECKSUM_BYTES = sha256().digest_size


def machine_code(folders: list[Path]) -> bytes:
    """From the first folder that has it whole. Or else built, and kept where it can be."""
    sources = [(_HERE / name).read_bytes() for name in ("kernels.py", "recipe.py")]
    made_of = repr((sources, llvmlite.__version__, llvm.get_process_triple(), _processor()))
    paths = [each / f"kernels-{sha256(made_of.encode()).hexdigest()[:32]}.bin" for each in folders]
    for path in paths:
        with suppress(OSError):
            stored = path.read_bytes()
            if stored[:_CHECKSUM_BYTES] == sha256(code := stored[_CHECKSUM_BYTES:]).digest():
                return code
    code = _build()
    for path in paths:
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(sha256(code).digest() + code)
            break
    return code


def _build() -> bytes:
    from simulation.scheduler.framework.kernels import entry_points

    whole = llvm.parse_assembly("")
    for name, compiled in entry_points().items():
        module = llvm.parse_assembly(compiled.inspect_llvm())
        module.get_function(compiled.native_name).name = name
        whole.link_in(module)
    # Numba's runtime is named only for raising errors and freeing arrays, and the loops do neither.
    outside = [each for each in (*whole.functions, *whole.global_variables) if each.is_declaration]
    names = [each.name for each in outside if not each.name.startswith("llvm.")]
    traps = [f"define void @{name}() {{ call void @llvm.trap() unreachable }}" for name in names]
    whole.link_in(llvm.parse_assembly("\n".join(["declare void @llvm.trap()", *traps])))
    code: bytes = _target_machine().emit_object(whole)
    return code


def _processor() -> dict[str, str]:
    features = ""
    with suppress(RuntimeError):  # Some systems tell only the name.
        features = llvm.get_host_cpu_features().flatten()
    return {"cpu": llvm.get_host_cpu_name(), "features": features}


def _target_machine() -> Any:
    target = llvm.Target.from_triple(llvm.get_process_triple())
    return target.create_target_machine(**_processor(), opt=3, jit=True)


def _kernel(name: str) -> Callable[..., None]:
    """It takes the table of `recipe.py`, and an offset. Declared types would triple its cost."""
    if not (address := _engine.get_function_address(name)):
        raise ImportError(f"the compiled search lacks {name}")
    return PYFUNCTYPE(None)(address)


llvm.initialize_native_target()
llvm.initialize_native_asmprinter()
# On import, so that the forks of this process need not each do it. The engine owns the code.
_code = machine_code([_HERE / "__pycache__", user_cache_path("kubesim")])
_engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _target_machine())
_engine.add_object_file(llvm.ObjectFileRef.from_data(_code))
_engine.finalize_object()
search, choose = _kernel("search"), _kernel("choose")
