"""What Storm computes from an export."""

import pytest


def by_storm(text, folder):
    stormpy = pytest.importorskip("stormpy")
    (folder / "chain.prism").write_text(text)
    program = stormpy.parse_prism_program(str(folder / "chain.prism"))
    (wanted,) = asked = stormpy.parse_properties('P=? [F "success"]', program)
    model = stormpy.build_model[stormpy.RationalFunction](program, asked)
    return str(stormpy.model_checking(model, wanted)[model.initial_states[0]])
