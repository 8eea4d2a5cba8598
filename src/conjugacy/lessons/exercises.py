"""The exercises, in the order of the lessons."""

from conjugacy.lessons import cases, problems, solutions
from conjugacy.lessons.marking import Exercise

WAITING = Exercise(
    case=cases.waiting,
    problems=problems.WAITS,
    about="p",
    hint="A wait of 3 is tails, tails, heads. Write its probability as powers of p and of 1 − p.",
    solution=solutions.waiting_posterior,
    why="A wait of k has probability p(1 − p)ᵏ⁻¹. So n waits hold n heads and Σk − n tails, and "
    "the posterior is the one that the same flips give without the stopping rule.",
)

RIDGE = Exercise(
    case=cases.ridge,
    problems=problems.RIDGES,
    about="w",
    hint="Set the gradient of ‖y − Xw‖² + (λ/β)‖w − m‖² to zero. As λ/β grows, the answer must "
    "tend to m.",
    solution=solutions.ridge,
    why="The gradient vanishes where (XᵀX + (λ/β)I)w = Xᵀy + (λ/β)m. The prior adds to both "
    "sides; its share of the right-hand side is invisible when m = 0.",
)

UNEVEN = Exercise(
    case=cases.uneven,
    problems=problems.UNEVEN_POINTS,
    about="w",
    hint="With B = diag(β), the first term of E is (y − Xw)ᵀB(y − Xw). Expand it, and read off "
    "both A and b.",
    solution=solutions.uneven_posterior,
    why="A = XᵀBX + λI and b = XᵀBy. Each point's precision enters the linear term as well as the "
    "quadratic one. Steps 3 and 4 do not change.",
)

AVERAGE = Exercise(
    case=cases.average,
    problems=problems.AVERAGES,
    about="predictive of y",
    hint="The m measurements each have their own noise. Does each have its own w?",
    solution=solutions.average_predictive,
    why="The average is wᵀx plus the average of m noises. Only the noise shrinks: every "
    "measurement shares the same unknown w, so no number of them averages xᵀΣx away.",
)

RATE = Exercise(
    case=cases.rate,
    problems=problems.MANY_COUNTS,
    about="rate",
    hint="The power of r in a gamma density is one less than its shape. That holds for the "
    "posterior too.",
    solution=solutions.rate_posterior,
    why="The product has r to the power a + Σy − 1, which is a shape of a + Σy. Being off by 1 in "
    "20,000 moves the mean by 0.007 sd. It would take about a million draws to see that.",
)

NOISE = Exercise(
    case=cases.noise,
    problems=problems.UNKNOWN_NOISES,
    about="s2",
    hint="There are two mistakes. Integrating w out gives a factor σᴰ: what does it cancel? And "
    "what is left of ‖y − Xw‖² + λwᵀw at w = μ?",
    solution=solutions.noise_posterior,
    why="The prior on w brings σ⁻ᴰ and the integral over w brings σᴰ, so only the N points add to "
    "the shape. Completing the square leaves the whole exponent at μ, the prior's term included.",
)

TRUST = Exercise(
    case=cases.trust,
    problems=problems.OUTLIERS,
    about="tau | w",
    hint="As a function of τ, a normal density of precision τ/σ² is √τ · exp(−τr²/2σ²). Multiply "
    "it by the prior, and collect the powers of τ.",
    solution=solutions.trust_given_weights,
    why="The √τ adds ½ to the shape, and the exponent adds r²/2σ² to the rate. A point far from "
    "the line gets a small τ, and counts for little in the weighted regression for w.",
)

CALLS = Exercise(
    case=cases.rate,
    problems=problems.FEW_COUNTS,
    about="rate",
    hint="The algebra is right. What does SciPy mean by scale?",
    solution=solutions.calls_posterior,
    why="SciPy's gamma takes a scale, and PyMC's takes a rate. Each is the other's reciprocal.",
)

MEAN = Exercise(
    case=cases.normal_mean,
    problems=problems.NORMAL_MEANS,
    about="mu",
    hint="Check the units. Can len(y) be added to 1 / prior_sd**2?",
    solution=solutions.mean_posterior,
    why="Each value brings a precision of 1/σ², not of 1. The mistake hides when σ = 1. It spoils "
    "the mean as well, which is computed from the variance.",
)

EVIDENCE = Exercise(
    case=cases.evidence,
    problems=problems.KNOWN_NOISES,
    about="log evidence",
    with_nuts=False,
    hint="A wider distribution has a lower peak. Which way does this formula move as C grows?",
    solution=solutions.log_evidence,
    why="The density is divided by √det C. With the sign turned, a vaguer model scores higher, and "
    "the evidence rewards the complexity that it should charge for.",
)

TAILS = Exercise(
    case=cases.t_predictive,
    problems=problems.NEW_POINTS,
    about="predictive of y",
    hint="What is stats.t(df, 0, 1).var()?",
    solution=solutions.t_predictive,
    why="A t with scale s has variance s²ν/(ν − 2). The two nearly agree when ν is large, so a "
    "test on plenty of data misses the mistake.",
)

OWN = Exercise(
    case=cases.own,
    problems=[{}],
    about=None,
    hint="The claim starts as the prior. Each lifetime t multiplies it by r · exp(−rt).",
    solution=solutions.my_derivation,
    why="n lifetimes add n to the shape and their sum to the rate.",
)

FACTORS = Exercise(
    case=cases.noise_given_weights,
    problems=problems.UNKNOWN_NOISES,
    about="s2 | w",
    hint="σ² stands in all three lines of the model. What do the D weights put in front of "
    "log σ², and in front of 1/σ²?",
    solution=solutions.noise_given_weights,
    why="The prior on w is a factor too. Its D values add D/2 to the shape and λwᵀw/2 to the "
    "scale, just as D more data would. In lesson 6, integrating w out took the D/2 away again.",
)

STEP = Exercise(
    case=cases.collapsed_step,
    problems=problems.SCHOOLS,
    about="mu | t2",
    with_nuts=False,
    hint="Each y is μ, plus its school's own deviation, plus noise. When independent normals are "
    "added, is it their precisions that add?",
    solution=solutions.draw_mu,
    why="With θ integrated out, each y is normal around μ with variance σ² + τ². Precisions add "
    "when densities are multiplied, and variances add when values are summed.",
)

FIELD = Exercise(
    case=cases.mean_field,
    problems=problems.NORMAL_GAMMAS,
    about="tau",
    with_nuts=False,
    hint="The average of a square is not the square of the average. What is E[(y − μ)²]?",
    solution=solutions.update_tau,
    why="E[(y − μ)²] is (y − E[μ])² + Var[μ], and likewise for the prior's square. Without the "
    "variances, q acts as if μ were known, and so overstates the precision.",
)
