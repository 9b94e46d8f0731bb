"""Save a certificate, and change it under a fresh checksum."""

import json

from symudrl import (
    certify,
)
from symudrl.formats.fingerprints import checksum


def saved(run, folder, name="proof.json", **values):
    certify(run, budget=0.1, **values).save(folder / name)
    return json.loads((folder / name).read_text())


def forged(document, folder, **changes):
    changed = document | changes
    (folder / "forged.json").write_text(json.dumps(changed | {"checksum": checksum(changed)}))
    return folder / "forged.json"
