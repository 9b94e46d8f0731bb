from .analyses.bounds import Bound as Bound, bounds as bounds
from .analyses.continuity import continuity as continuity
from .analyses.maps import f_map as f_map, h_map as h_map, z_map as z_map
from .analyses.optimal_return import optimal_return as optimal_return
from .claims.collection import claims_of as claims_of
from .claims.ledger import Claim as Claim, claim as claim
from .claims.outline import Flaw as Flaw, Item as Item, Paper as Paper
from .claims.printed import printed as printed
from .claims.search.counterexamples import sample as sample, search as search
from .claims.search.instances import Family as Family, Instance as Instance
from .cli.proofs import check_claims as check_claims
from .datasets.offline import offline as offline
from .display.labels import Math as Math
from .display.plots import Plot as Plot, plot as plot
from .errors import (
    InputError as InputError,
    Refusal as Refusal,
    Rejected as Rejected,
    SymudrlError as SymudrlError,
    TooLarge as TooLarge,
    Undecided as Undecided,
)
from .formats.certificates import (
    Certificate as Certificate,
    certify as certify,
    check_certificate as check_certificate,
)
from .formats.lean import to_lean as to_lean
from .formats.model_files import load as load, save as save
from .formats.prism import to_prism as to_prism
from .formats.repairs import ImportChange as ImportChange
from .formats.results import (
    load_result as load_result,
    save_result as save_result,
    to_latex as to_latex,
)
from .importers.arrays import from_arrays as from_arrays
from .importers.cassandra import from_cassandra as from_cassandra
from .importers.drn import from_drn as from_drn
from .importers.gymnasium import from_gymnasium as from_gymnasium
from .models.commands import Command as Command
from .models.environment import Environment as Environment
from .models.generic import generic_task as generic_task, random_policy as random_policy
from .models.mdp import MDP as MDP
from .models.pomdp import POMDP as POMDP
from .models.task import Task as Task
from .models.transforms import with_history as with_history, with_noise as with_noise
from .numbers.parsing import same_value as same_value
from .numbers.systems.polynomials import Comparison as Comparison, Polynomial as Polynomial
from .provers.evidence import (
    Evidence as Evidence,
    Verdict as Verdict,
    Witness as Witness,
    cross_check as cross_check,
    unchecked as unchecked,
)
from .provers.identities.polynomial_task import PolynomialTask as PolynomialTask
from .provers.identities.prover import (
    prove_identity as prove_identity,
    prove_polynomial as prove_polynomial,
)
from .provers.intervals.bands import Band as Band, band as band
from .provers.lean.proofs import LeanProof as LeanProof
from .provers.relations import prove as prove
from .provers.saved_queries import saving_queries as saving_queries
from .provers.scalars.prover import prove_scalar as prove_scalar
from .provers.scalars.rows import Row as Row, prove_row as prove_row
from .provers.scopes import Scope as Scope, Shape as Shape, doublings as doublings
from .provers.support_lemmas.prover import prove_supports as prove_supports
from .provers.support_lemmas.sets import (
    AnyTask as AnyTask,
    SupportRecursion as SupportRecursion,
    SupportSet as SupportSet,
)
from .queries.algorithms import gcsl as gcsl, odt as odt, rwr as rwr
from .queries.episodes import Trajectory as Trajectory
from .queries.quantity import (
    Quantity as Quantity,
    kernel_distance as kernel_distance,
    maximum as maximum,
    minimum as minimum,
)
from .queries.recursion import Recursion as Recursion
from .queries.relations import Relation as Relation
from .queries.steps import Steps as Steps
from .queries.symbols import alpha as alpha, epsilon as epsilon, oo as oo
from .queries.tables import QuantityTable as QuantityTable
from .results.enclosure import Enclosure as Enclosure
from .results.exact import Exact as Exact, ExactRational as ExactRational
from .results.regions import Region as Region
from .results.tables import Table as Table
from .runtime.budget import budget as budget
from .runtime.escaping import escape_markdown as escape_markdown
from .sweeps.grid import sweep as sweep
