"""A fitted model cannot be changed in place, so all that reads it must agree."""

import copy
import pickle
from dataclasses import is_dataclass

import numpy as np
import pytest

from factor_granule import load


def arrays(data):
    if isinstance(data, np.ndarray):
        yield data
    elif is_dataclass(data) or isinstance(data, (dict, list, tuple)):
        parts = vars(data) if is_dataclass(data) else data
        for part in parts.values() if isinstance(parts, dict) else parts:
            yield from arrays(part)


@pytest.mark.parametrize("way", ["fitted", "loaded", "pickled", "copied"])
def test_every_fitted_array_is_read_only(fitted, loans, tmp_path, way):
    fitted.save(tmp_path / "model.json")
    model = {
        "fitted": fitted,
        "loaded": load(tmp_path / "model.json"),
        "pickled": pickle.loads(pickle.dumps(fitted, protocol=4)),
        "copied": copy.deepcopy(fitted),
    }[way]
    model.predict(loans[0])
    found = list(arrays([model.model_, model.classes_]))
    assert len(found) > 5
    for array in found:
        with pytest.raises(ValueError, match="read-only"):
            array[...] = array
