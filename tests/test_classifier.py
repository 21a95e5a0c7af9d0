"""Eichel's equation 4 on six pixels, and on through the kernel to the decision."""

import numpy as np
import pytest

from strikeoff_edge.teach.classifier import area_priors, transition_probabilities
from strikeoff_firmware.diagnosis.decision import posterior
from strikeoff_kernels.palette import log_likelihoods

RED, PURPLE, BLUE, WHITE = range(4)
PIXELS = np.uint8([RED, RED, RED, PURPLE, BLUE, WHITE])
SEPARATIONS = np.array([[1, 1, 1, 1, 0, 0], [0, 0, 0, 1, 1, 0]])


def test_equation_4_counts_the_colours_under_each_screen():
    table = transition_probabilities(PIXELS, SEPARATIONS, unseen_count=0)
    assert table[:, :4].tolist() == [[3 / 4, 1 / 4, 0, 0], [0, 1 / 2, 1 / 2, 0]]


def test_by_default_no_colour_is_impossible():
    table = transition_probabilities(PIXELS, SEPARATIONS)
    assert table.min() > 0 and table.sum(1) == pytest.approx(1)


def test_two_purple_pixels_blame_the_second_screen():
    logs = np.log(transition_probabilities(PIXELS, SEPARATIONS, unseen_count=1e-12)).astype(np.float32)
    scores = log_likelihoods(np.uint8([PURPLE, PURPLE]), logs).tolist()
    assert posterior(scores) == pytest.approx([1 / 5, 4 / 5])
    assert posterior(scores, [3 / 4, 1 / 4]) == pytest.approx([3 / 7, 4 / 7])


def test_priors_follow_the_printed_area_and_rule_no_screen_out():
    covers = np.zeros((3, 30, 30), np.uint8)
    covers[0], covers[1, :9] = 255, 255
    priors = area_priors(covers)
    assert priors[0] > priors[1] > priors[2] > 0.01 and priors.sum() == pytest.approx(1)
