"""Kosoy, "Reinforcement learning with imperceptible rewards": can a hidden reward be measured?"""

from symudrl.examples.catalogue import tiger
from symudrl.instrumental.decision import Decision, Equivalence, decide, equivalence
from symudrl.instrumental.distances import discounted_distance, distance
from symudrl.instrumental.experiments import Experiment, mixture
from symudrl.instrumental.extension import Transfer, linear_program, narrowest, transfer
from symudrl.instrumental.functionals import Functional
from symudrl.instrumental.laws import STOP
from symudrl.instrumental.perceived import Perception, perception
from symudrl.instrumental.regret.confidence import confidence_set, independent_length
from symudrl.instrumental.regret.learner import Comparison, Learner, doors
from symudrl.instrumental.regret.sampling_chain import Moment
from symudrl.instrumental.states import InstrumentalState, Polytope, instrumental_state
from symudrl.instrumental.thresholds import Dependence, dependence
from symudrl.models.pomdp import POMDP

__all__ = [
    "POMDP",
    "STOP",
    "Comparison",
    "Decision",
    "Dependence",
    "Equivalence",
    "Experiment",
    "Functional",
    "InstrumentalState",
    "Learner",
    "Moment",
    "Perception",
    "Polytope",
    "Transfer",
    "confidence_set",
    "decide",
    "dependence",
    "discounted_distance",
    "distance",
    "doors",
    "equivalence",
    "independent_length",
    "instrumental_state",
    "linear_program",
    "mixture",
    "narrowest",
    "perception",
    "tiger",
    "transfer",
]
