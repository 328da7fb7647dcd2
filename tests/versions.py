"""A metric from outside the package: releases such as `v2.10.1`, near if their numbers are."""

import re

import metricclust as mc


class Versions(mc.Metric):
    name = "versions"
    takes = "text"
    options = (mc.Option("--places", "places", "how many numbers count", parse=int),)
    views = ("severity",)
    triangle = True
    default_height = 0.3
    places = 3

    def prepare(self, forms):
        return [tuple([*re.findall(r"\d+", form), "0", "0"][: self.places]) for form in forms]

    def distance(self, a, b):
        return next((0.5**at for at in range(self.places) if a[at] != b[at]), 0)

    def pattern(self, keys, counts):
        return ".".join(min(n) if len(set(n)) == 1 else "<*>" for n in zip(*keys, strict=True))

    def severity(self, form):
        return "WARN" if form.startswith("v0") else "INFO"
