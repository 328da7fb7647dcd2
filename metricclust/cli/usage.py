"""Each command's purpose, own options and examples."""

from argparse import ArgumentParser
from collections.abc import Callable

from metricclust.cli import groups, values
from metricclust.report import TOP

EXAMPLES = {
    "cluster": """\
  metricclust cluster names.txt --metric edit --height 2 --output labels.csv
  metricclust cluster dns.log.gz --column query --metric dns --show id.orig_h --rare
  metricclust cluster app.log --metric log --sort severity --report app.html --save app.model
  metricclust cluster firms.xlsx --column name --metric name --mapping names.csv
  metricclust cluster customers.xlsx --metric entity --output out.xlsx
  metricclust cluster plans.csv --metric gower --n-clusters 4 --refine
  metricclust cluster mash.tsv --metric precomputed --absent 1 --height 0.05""",
    "predict": """\
  metricclust predict app.model today.log --output labels.csv
  tail -f app.log | metricclust predict app.model - --novel --learn --save""",
    "update": "  metricclust update app.model today.log --report today.html",
    "diff": """\
  metricclust diff yesterday.log today.log --metric log
  metricclust diff app.log --metric log --last 1h
  metricclust diff good.model build.log --fail-on new,up""",
    "show": """\
  metricclust show app.model app.log --cluster 3 --context 2
  metricclust show app.log --metric log --cluster 3 --slots""",
    "match": "  metricclust match brands.txt dns.log.gz --column query --metric dns",
    "pairs": """\
  metricclust pairs names.txt --metric edit --within 2 --output pairs.csv
  metricclust pairs alleles.tsv --id sample --metric hamming --within 7""",
    "check": "  metricclust check names.txt --metric mine:distance",
}


# fmt: off
def _cluster(parser: ArgumentParser) -> None:
    """Group the items of files. Prints the largest clusters, and writes what you ask for."""
    groups.add_clustering(parser)
    add = groups.add_results(parser)
    add("--rare", None, "print the smallest clusters, and the rare variants in large ones")
    add("--domains", None, "print the clusters of dns names by registered domain")
    add("--by", "NAME", "print the values of a column, such as clients, ranked by how unusual "
        "their items are")
    add("--tree", "FILE", "write the tree as Newick")
    add("--mapping", "FILE.csv", "write each spelling with its canonical one where that is sure, "
        "and else a suggestion; a rerun keeps your edits")
    add("--accept-all", None, "the mapping takes all its suggestions")
    add("--save", "MODEL", "write a model for predict and update")
    groups.add_resources(parser, memory=True)


def _predict(parser: ArgumentParser) -> None:
    """Label new items with a saved model. A pipe is labelled as its lines arrive. An item that
    fits no cluster is novel, labelled -2."""
    groups.add_model(parser)
    groups.add_input(parser, weights=False)
    add = groups.add_output(parser, "(default: standard output)", default="-")
    add("--novel", None, "write only the novel rows")
    groups.add_slots(add)
    add("--learn", None, "a novel item starts a cluster, so that each new kind is novel only once")
    add("--save", "MODEL", "with --learn: write the model at the end, also after a signal "
        "(default: in its place)", nargs="?", const=True, dest="keep")
    groups.add_resources(parser)


def _update(parser: ArgumentParser) -> None:
    """Add items to a saved model. Clusters keep their ids. Prints which are new, merged or
    split."""
    groups.add_model(parser)
    groups.add_input(parser)
    groups.add_results(parser)
    groups.add_resources(parser, memory=True)


def _diff(parser: ArgumentParser) -> None:
    """Say which clusters are new, gone, up or down. BEFORE may be a saved model. Exits with 0 if
    nothing has changed, and with 1 if something has."""
    parser.usage = (
        "metricclust diff BEFORE AFTER [options]\n"
        "       metricclust diff FILE... (--at TIME | --last DURATION) [options]"
    )
    groups.add_metric(parser)
    add = groups.add_group(parser, "comparing")
    add("--at", "TIME", "compare the rows from this time on with those before it")
    add("--last", "DURATION", "compare the end, such as 15m or 1h, with the rest")
    add("--fail-on", "CHANGE,...", "exit with 1 only for these: new, gone, up, down",
        type=values.changes, action="extend")
    add("--height", "H", "as for 'cluster'", type=values.distance)
    add("--radius", "R|auto", "as for 'cluster'", type=values.radius, default=0)
    groups.add_input(parser)
    add = groups.add_output(parser, "(- is standard output); only AFTER's rows are written")
    add("--clusters", "FILE", "write one row for each cluster, in the same formats")
    add("--report", "FILE.html", "write a page to explore the changes, which works offline")
    groups.add_redact(add)
    add("--show", "NAME", "look for new values in another column, or in a field of a log's lines",
        many=True)
    add("--top", "N|all", f"how many clusters to print (default: {TOP})",
        type=values.count_or_all, default=TOP)
    groups.add_resources(parser, memory=True, scheduler=False)


def _show(parser: ArgumentParser) -> None:
    """Print the lines of one cluster. Without a model, the files are clustered again, and the same
    options give the same ids."""
    parser.usage = "metricclust show [MODEL] FILE... --cluster ID [options]"
    add = groups.add_group(parser, "showing")
    add("--cluster", "ID", "the cluster; -1 is noise, and -2 is what fits no cluster of the model",
        type=int, required=True)
    add("-C --context", "N", "add N lines before and after each, and number the lines",
        type=values.whole, default=0)
    add("--slots", None, "print the values of each <*> of its pattern instead, with the least, "
        "median and greatest of numbers")
    add("--top", "N|all", f"how many values to print for each <*> (default: {TOP})",
        type=values.count_or_all, default=TOP)
    groups.add_clustering(parser)
    groups.add_resources(parser, memory=True, scheduler=False)


def _match(parser: ArgumentParser) -> None:
    """Find the items that are near an entry of a watchlist. Under dns, these are imitations of
    the entries, each with its reason."""
    parser.add_argument("watchlist", metavar="WATCHLIST", help="a file of entries, such as brands")
    groups.add_metric(parser)
    add = groups.add_group(parser, "matching")
    add("--within", "D", "the largest distance of a hit (default: the metric's default height; "
        "under dns, every imitation)", type=values.distance)
    add("--watch-column", "NAME", "the watchlist's column, if it is a table", many=True)
    groups.add_input(parser)
    add = groups.add_output(parser, "(- is standard output)")
    add("--hits", None, "write only the rows that hit")
    add("--top", "N|all", "how many hits to print (default: all)", type=values.count_or_all)
    groups.add_resources(parser, scheduler=False)


def _pairs(parser: ArgumentParser) -> None:
    """List every pair of rows within a distance. Equal items are a pair too. The pairs are
    written as they are found, so there may be any number."""
    groups.add_metric(parser)
    add = groups.add_group(parser, "pairs")
    add("--within", "D", "the largest distance of a pair (default: the metric's default height)",
        type=values.distance)
    add("--id", "NAME", "a column that is not compared, and names the rows instead of their items")
    groups.add_input(parser, weights=False)
    groups.add_output(parser, "(default: standard output)", default="-", what="the pairs")
    groups.add_resources(parser, scheduler=False)


def _check(parser: ArgumentParser) -> None:
    """Test whether a distance is a metric. Searches the items for breaks of identity, symmetry
    and the triangle inequality, and exits with 1 if it finds one."""
    groups.add_metric(parser, declare=False)
    add = groups.add_group(parser, "search")
    add("--max-distances", "N", "how many distances to compute at most", type=values.count)
    groups.add_input(parser, weights=False)
# fmt: on


#: Each adds a command's options to its parser. Its docstring is the command's help.
COMMANDS: dict[str, Callable[[ArgumentParser], None]] = {
    "cluster": _cluster,
    "predict": _predict,
    "update": _update,
    "diff": _diff,
    "show": _show,
    "match": _match,
    "pairs": _pairs,
    "check": _check,
}
