"""A methods paragraph that says what was done, ready for a paper."""

from preclin.analyses.adaptation.account import Account
from preclin.analyses.adaptation.model import Model
from preclin.analyses.adaptation.parameters import STARTS
from preclin.models.branching.likelihoods import Means
from preclin.presentation.wording import listed


def methods(account: Account) -> str:
    fit, options = account.fit, account.options
    sentences = [
        "Each cell's phenotype was modelled as an Ornstein-Uhlenbeck process drawn to a resistant "
        "state on drug and a sensitive one off it, with net growth linear in the phenotype (Browning "
        "et al., PLoS Computational Biology 2025).",
        _likelihood(fit.model),
    ]
    if any(start.name in fit.model.names for start in STARTS):
        sentences.append("The starting count was Poisson, with a mean estimated for each line.")
    elif options.seeded_cells is not None and fit.model.study.kind == "count":
        sentences.append(
            f"Each of {options.seeded_cells:,} seeded cells was in view with probability "
            f"{options.view_fraction:.3g}."
        )
    if options.hold:
        sentences.append(f"These were held fixed: {listed(options.hold)}.")
    if fit.model.inflation > 1:
        sentences.append(
            f"The log-likelihood was divided by a dispersion of {fit.model.inflation:.2f}."
        )
    sentences.append(
        "The likelihood was maximised from a global search, and a parameter was called identified if "
        "its 95% profile interval ended inside the prior on both sides."
    )
    if (posterior := fit.posterior) is not None:
        sampler = (
            "adaptive Metropolis"
            if options.published
            else "Metropolis-Hastings with a fitted mixture"
        )
        sentences.append(
            "Priors were flat (on the log scale for speeds, noise and starting counts), and the "
            f"posterior was sampled by {sampler} in {len(posterior.chains)} chains of "
            f"{posterior.steps:,} steps (largest R-hat {posterior.r_hat.max():.3f}; at least "
            f"{posterior.effective.min():,.0f} effective draws)."
        )
    if account.exact is not None and account.exact.noise is not None:
        sentences.append(
            "The phenotypic noise was profiled under the exact law of the branching process."
        )
    if account.shapes is not None:
        sentences.append(
            "Shapes of the adaptation velocity were compared by likelihood-ratio tests."
        )
    return " ".join(sentences)


def _likelihood(model: Model) -> str:
    if model.study.kind == "event":
        return "Divisions and deaths were taken as Poisson counts in 199 equal bins of time."
    if model.study.kind == "marker":
        shape = "shifted gamma" if "marker_skewness" in (*model.names, *model.fixed) else "normal"
        return f"Each cell's marker was its phenotype plus independent {shape} noise."
    if isinstance(model.data, Means):
        return (
            "As the counts scattered more than this model allows, its mean counts were fitted by a "
            "negative binomial quasi-likelihood, with the dispersion estimated between wells."
        )
    text = (
        "Counts followed the birth-death law with the population's mean rates of division and death"
    )
    if model.study.is_series:
        return text + ", each given the well's previous count."
    return text + (", with a binomial error of counting." if model.miscounts else ".")
