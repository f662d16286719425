"""Each response's chance of being a refusal in people's eyes. It steers draws, and no interval rests on it."""

import numpy as np
from scipy import sparse
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from ...core.arrays import Floats, Ints
from ...core.refusal import refusal_by_class
from ..population import Population
from .features import Features

MOST_LABELS = 20_000
"""Beyond this many, an evenly spread part of people's labels is used."""
GUESS_WEIGHT = 15
"""The features' own guess enters the fit as this many labels that bear it out."""
_GUESSED = 2.0
MOST_DOUBTS = 10_000


def predict(features: Features, population: Population) -> Floats:
    """One ridge logistic regression for all models, on people's labels from every queue. Unsure ones are left out."""
    rows, _, sure = population.people
    refused = sure @ refusal_by_class("strict")[:-1]
    used = np.flatnonzero(sure.any(axis=1))
    used = used[:: len(used) // MOST_LABELS + 1]
    everything = features.chunks(np.arange(population.size))
    if not len(used):
        return np.concatenate([expit(chunk[:, [0]].toarray().ravel()) for chunk in everything])

    labelled = sparse.vstack(list(features.chunks(rows[used])), format="csr")
    columns = np.union1d(labelled.indices, [0])
    guess = sparse.csr_array(([_GUESSED], ([0], [0])), (1, len(columns)))
    cases = sparse.vstack([labelled[:, columns], guess], format="csr")
    # Each case enters once as a refusal and once as none, weighted by its raters. So there are always two classes.
    yes = np.append(refused[used], GUESS_WEIGHT * expit(_GUESSED))
    no = np.append(sure[used].sum(axis=1) - refused[used], GUESS_WEIGHT * expit(-_GUESSED)).clip(0)
    twice = sparse.vstack([cases, cases], format="csr")
    twice.indices, twice.indptr = sparse.safely_cast_index_arrays(twice)  # liblinear takes 32 bits only
    model = LogisticRegression(solver="liblinear", fit_intercept=False)
    model.fit(twice, np.repeat([1, 0], len(yes)), np.concatenate([yes, no]))
    coefficients = np.zeros(labelled.shape[1])
    coefficients[columns] = model.coef_[0]
    return np.concatenate([expit(chunk @ coefficients) for chunk in everything])


def most_doubtful(population: Population, predictions: Floats) -> Ints:
    """The rows that need a label, from the one on which the council is most likely wrong about refusal."""
    rows = np.flatnonzero(population.drawable)
    return rows[np.argsort(-population.doubt(predictions)[rows], kind="stable")[:MOST_DOUBTS]]
