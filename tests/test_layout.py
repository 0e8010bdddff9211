import ast
import re
import subprocess
import sys
from collections import Counter
from graphlib import TopologicalSorter

from tests.conftest import ROOT

FOUNDATIONS = ("errors", "files", "notices", "version")
LAYERS = [
    *("options", "study", "readers", "rcalls", "tables", "execution", "scoring", "results", "cohort"),
    *("inference", "methods", "simulation", "presentation", "api", "shell", "bridge", "__init__", "__main__"),
]


MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in (ROOT / "pyfut").rglob("*.py")
}


def imported_by(module):
    """At any depth, for types alone or not, and by any text that names a module."""
    names = set()
    for node in ast.walk(ast.parse(MODULES[module].read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            assert not node.level
            names |= {
                f"{node.module}.{one.name}" if f"{node.module}.{one.name}" in MODULES else node.module
                for one in node.names
            }
        elif isinstance(node, ast.Import):
            names |= {one.name for one in node.names}
        elif isinstance(node, ast.Constant) and str(node.value).startswith("pyfut."):
            names.add(node.value.partition(":")[0])
    return names & MODULES.keys()


def test_no_imports_run_in_a_circle():
    graph = {module: imported_by(module) for module in MODULES}
    assert "pyfut.methods.scan.options" in graph["pyfut.shell.arguments"]
    assert "pyfut.methods.scan.fit" in graph["pyfut.api"]
    TopologicalSorter(graph).prepare()


def test_no_module_name_is_put_together():
    """The circle test could not follow one."""
    for path in MODULES.values():
        assert not re.search(r"""import_module\(f["']|__import__""", path.read_text(encoding="utf-8")), path


def test_imports_point_one_way():
    def layer(module):
        name = module.split(".")[1] if "." in module else "__init__"
        return 0 if name in FOUNDATIONS else LAYERS.index(name)

    assert [
        (module, other) for module in MODULES for other in imported_by(module) if layer(other) > layer(module)
    ] == []


def test_no_two_classes_share_a_name():
    trees = (ast.parse(path.read_text(encoding="utf-8")) for path in MODULES.values())
    names = Counter(node.name for tree in trees for node in tree.body if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1 and not name.startswith("_")] == []


def test_importing_pyfut_loads_no_library():
    code = "import sys, pyfut; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert not {"numpy", "numba", "pandas", "rpy2"} & set(loaded)
