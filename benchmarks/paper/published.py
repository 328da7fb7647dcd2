"""The figures that the paper prints."""

from typing import NamedTuple

#: Table 2. Radius -> millions of distances for the plain scan and for Algorithm 2.
CIRCLE = {
    0.1: (90.13, 28.66),
    0.2: (20.03, 2.37),
    0.3: (11.33, 0.96),
    0.4: (5.97, 0.49),
    0.5: (3.85, 0.35),
    0.6: (2.81, 0.30),
}


class Run(NamedTuple):
    radius: float
    seconds: float
    #: Height -> Rand index against average link on all items.
    rand: dict[float, float]


#: Tables 3 to 5.
RUNS = {
    "gaussian": [
        Run(0.25, 0.04, {4.0: 0.999, 4.5: 0.999, 5.0: 1.0}),
        Run(0.5, 0.01, {6.5: 0.870, 7.0: 1.0, 8.0: 1.0}),
    ],
    "pendigits": [
        Run(30, 1.13, {145: 0.899, 150: 0.897, 155: 0.911, 160: 0.904}),
        Run(40, 0.31, {145: 0.935, 150: 0.933, 155: 0.913, 160: 0.909}),
    ],
    "letter": [Run(4, 3.28, {10: 0.811, 12: 0.835, 15: 0.977})],
    "shuttle": [Run(0.001, 55.55, {0.8: 0.999, 0.9: 0.999, 1.0: 0.999, 1.2: 1.0})],
}

#: Seconds for average link on all items.
EXACT_SECONDS = {"gaussian": 14.96, "pendigits": 201.55, "letter": 1464.10, "shuttle": 7140.54}
