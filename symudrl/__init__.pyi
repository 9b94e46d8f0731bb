from .claims.evidence import Evidence as Evidence, Verdict as Verdict, unchecked as unchecked
from .claims.ledger import Claim as Claim, claim as claim
from .claims.printed import printed as printed
from .cli.proofs import check_claims as check_claims
from .errors import (
    InputError as InputError,
    Refusal as Refusal,
    SymudrlError as SymudrlError,
    TooLarge as TooLarge,
    Undecided as Undecided,
)
from .formats.model_files import load as load, save as save
from .models.commands import Command as Command
from .models.mdp import MDP as MDP
from .models.task import Task as Task
from .models.transforms import with_history as with_history
from .numbers.budget import budget as budget
from .queries.distance import kernel_distance as kernel_distance
from .queries.quantity import Quantity as Quantity, maximum as maximum, minimum as minimum
from .queries.recursion import Recursion as Recursion
from .queries.results import Enclosure as Enclosure
from .queries.symbols import alpha as alpha, epsilon as epsilon, oo as oo
from .queries.tables import QuantityTable as QuantityTable, Table as Table
