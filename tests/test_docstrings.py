"""Every public name has an example in its docstring, and every example runs."""

import doctest
import inspect

import matplotlib.pyplot as plt
import pytest

import factor_granule

PUBLIC = {name: getattr(factor_granule, name) for name in factor_granule.__all__}
MEMBERS = {
    f"{base.__name__}.{name}": member
    for kind in filter(inspect.isclass, PUBLIC.values())
    for base in kind.__mro__
    if base.__module__.startswith("factor_granule")
    for name, member in vars(base).items()
    if not name.startswith(("_", "set_"))
}
WITH_EXAMPLES = {name: it for name, it in MEMBERS.items() if ">>>" in (it.__doc__ or "")}


@pytest.mark.parametrize("name", [*PUBLIC, *WITH_EXAMPLES])
def test_example_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    docstring = (PUBLIC | WITH_EXAMPLES)[name].__doc__
    example = doctest.DocTestParser().get_doctest(docstring, dict(PUBLIC), name, None, None)
    failed, attempted = doctest.DocTestRunner(verbose=False).run(example)
    plt.close("all")
    assert attempted and not failed


def test_every_public_method_and_property_is_documented():
    assert [name for name, member in MEMBERS.items() if not member.__doc__] == []
