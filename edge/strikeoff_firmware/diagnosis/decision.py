"""Eichel's MAP rule, in the log domain so that thousands of pixels do not underflow."""

from math import exp, log

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence


def posterior(log_likelihoods: "Sequence[float]", priors: "Sequence[float] | None" = None) -> "list[float]":
    """P(screen | pixels): equation 8 for one pixel, 10 for many, and 11 with no priors."""
    scores = list(log_likelihoods)
    if priors is not None:
        scores = [score + log(max(prior, 1e-9)) for score, prior in zip(scores, priors)]
    top = max(scores)
    weights = [exp(score - top) for score in scores]
    total = sum(weights)
    return [weight / total for weight in weights]


def likeliest(values: "Sequence[float]") -> int:
    return max(range(len(values)), key=lambda index: values[index])


def by_position(counts: "Sequence[float]") -> "list[float]":
    """Type II: the share of the wrong pixels that lie where each screen prints."""
    total = sum(counts)
    return [count / total if total else 1 / len(counts) for count in counts]


def rounded(probabilities: "Sequence[float]") -> "list[float]":
    return [round(probability, 4) for probability in probabilities]
