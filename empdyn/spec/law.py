"""Settings for the law: what is specified, and how the rest is searched for."""

from typing import Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from empdyn.spec.section import Names, Section

ErrorFamily = Literal["additive", "log", "proportional", "poisson", "negative_binomial", "binomial"]
Criterion = Literal["mdl", "aic", "bic", "knee", "simplest", "best"]


class SearchSettings(Section):
    operators: Names | None = None
    """Operators allowed beside +, - and *: any of /, ^, sin, cos, exp, log, sqrt, abs, tanh. By default, all."""
    custom_operators: Names = []
    """Further operators, each defined by a formula, such as `hill(u) = u^2/(1 + u^2)`."""
    degree: int | None = Field(default=None, ge=1, le=7)
    """Allow only polynomials, of at most this degree."""
    max_terms: int = Field(default=8, ge=1, le=30)
    """The most terms in one equation."""
    max_complexity: PositiveInt | None = None
    """The most symbols, numbers and operators in one equation."""
    parsimony: NonNegativeFloat = 1.0
    """A factor on the description length. Larger values give shorter laws."""
    population: int = Field(default=40, ge=4, le=100_000)
    """Equations kept alive by the evolutionary search."""
    iterations: NonNegativeInt = 12
    """Generations of the evolutionary search. 0 turns it off."""
    restarts: PositiveInt = 1
    """Independent evolutionary searches, whose proposals are pooled."""
    required: dict[str, Names] = {}
    """Terms that each state's equation must hold, such as `{prey: [prey, prey*predator]}`."""
    forbidden: dict[str, Names] = {}
    """Terms that each state's equation must not hold."""
    factor: dict[str, str] = {}
    """A formula to which each state's rate is proportional, such as `{prey: prey}`."""
    signs: dict[str, dict[str, Literal["positive", "negative"]]] = {}
    """The sign of a term's coefficient, should the term appear: `{prey: {prey*predator: negative}}`."""
    coefficients: dict[str, dict[str, float]] = {}
    """Terms whose coefficients are known: `{predator: {predator: -0.75}}`."""
    explicit_time: bool | Literal["auto"] = "auto"
    """Whether a law may depend on time itself. `auto` tries it only where no law without it fits."""
    delays: bool | tuple[PositiveFloat, PositiveFloat] = False
    """Allow delayed states in an ODE: `true`, or the shortest and longest delay."""
    select: Criterion | NonNegativeInt = "mdl"
    """How the law is chosen from the front: a criterion, or the number of a row."""
    time_limit: PositiveFloat | None = None
    """Seconds after which the search returns its best so far. The result then depends on the machine."""
    checkpoint: str | None = None
    """A file in which the search saves its candidates, and from which it resumes."""


class LawSettings(Section):
    kind: Literal["auto", "ode", "sde", "map"] = "auto"
    """The kind of law. `auto` decides by evidence."""
    order: Literal[1, 2] = 1
    """2 gives a law for the second derivative of each state; the velocity of `x` is then `x'`."""
    errors: ErrorFamily | Literal["auto"] = "auto"
    """How measurements scatter about the states. `auto` chooses among additive, log and proportional by evidence."""
    trials: PositiveInt | None = None
    """The number of trials behind each count or proportion, for binomial errors."""
    outliers: Literal["auto", "keep"] = "auto"
    """`auto` lists isolated gross errors and gives them no weight; `keep` fits every cell."""
    equations: dict[str, str] = {}
    """A formula for each state, to fit in place of a search. A name that is no column is a constant."""
    diffusion: dict[str, str] = {}
    """A formula for each state's noise amplitude g in g·dW. It makes the specified law an SDE."""
    start: dict[str, float] = {}
    """Starting values for constants, or for the initial values of unobserved states. The rest are automatic."""
    bounds: dict[str, tuple[float | None, float | None]] = {}
    """The lowest and highest value of a constant."""
    fixed: dict[str, float] = {}
    """Constants that are known and not fitted."""
    by_run: bool | Names = False
    """Constants that take a value for each run. In a search, `true` lets the evidence say which do."""
    initial: dict[str, float] = {}
    """Known initial values of states."""
    initial_time: float | None = None
    """The time of the known initial values, where it lies before the first row."""
    hypotheses: dict[str, dict[str, str]] = {}
    """Named sets of equations, to fit and compare with the law in one table."""
    search: SearchSettings = Field(default_factory=SearchSettings)
    """Options of the search."""
    backend: Literal["native", "pysr"] = "native"
    """`pysr` makes PySR the evolutionary proposer."""
    seed: NonNegativeInt = 0
    """The seed of every random choice."""
    threads: PositiveInt | None = None
    """Threads to use; by default, one for each core. Results do not depend on it."""
