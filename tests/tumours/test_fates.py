"""One table of the words for a fate gives the same fates in every analysis that reads tumours."""

import numpy as np
import pytest

import preclin
from preclin import InputError

SIZE, DEAD, NONE = "Removed for size", "Found dead", "Left early, no reason recorded"
# The words; the ending in growth and delay; and its class in trial.
WORDINGS = [
    ("Humane endpoint (tumor volume)", SIZE, "Removed for a recorded size"),
    ("tumour burden", SIZE, "Removed for a recorded size"),
    ("sac, TV > 2000", SIZE, "Removed for a recorded size"),
    ("FD", DEAD, "Died or other reason"),
    ("died, no tumour", DEAD, "Died or other reason"),
    ("Humane endpoint (weight loss)", "weight loss", "Died or other reason"),
    ("sacrificed, ulcerated tumour", "ulceration", "Died or other reason"),
    ("gavage error", "gavage error", "Died or other reason"),
    ("not dead", NONE, "Left early, no reason"),
    ("in progress", NONE, "Left early, no reason"),
    ("endpoint not reached", NONE, "Left early, no reason"),
    ("End of study", "Followed to the end", "Followed to the end"),
]


@pytest.fixture(scope="module")
def study():
    """The first mice leave on day 14, each with one of the wordings."""
    table = preclin.simulate("growth", arms=2, animals=30, doubling_time=6, tgi=30, size_limit=1e9)
    mouse = table.animal.factorize()[0]
    words = np.array([*(row[0] for row in WORDINGS), ""])[np.minimum(mouse, len(WORDINGS))]
    table = table.assign(fate=words, dose=np.where(table.group == "Vehicle", 0, 5 + mouse % 3))
    return table[(words == "") | (table.day <= 14)]


def first_mice(table, name, column):
    by_name = table.set_index(name)[column]
    return [by_name[f"M{i + 1:02}"] for i in range(len(WORDINGS))]


def test_growth_and_delay_word_each_fate_alike(study):
    expected = [ending for _, ending, _ in WORDINGS]
    growth = preclin.growth(study.drop(columns="dose")).tables["mice"]
    assert first_mice(growth, "Mouse", "Ending") == expected
    assert first_mice(preclin.delay(study).tables["animals"], "Animal", "Ending") == expected


def test_trial_classes_the_same_fates(study):
    mice = preclin.trial(study.drop(columns="dose"), joint=False).tables["mice"]
    assert first_mice(mice, "Animal", "Classed as") == [kind for _, _, kind in WORDINGS]


@pytest.mark.parametrize("analysis", [preclin.growth, preclin.trial, preclin.delay])
def test_words_that_are_not_understood_are_asked_about(study, analysis):
    with pytest.raises(InputError, match=r"code 7.*fate_meaning="):
        analysis(study.assign(fate=study.fate.replace("FD", "code 7")))
