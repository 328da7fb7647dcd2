"""Each command's purpose, own options and examples."""

from collections.abc import Callable

from metricclust.cli import groups, values
from metricclust.cli.groups import ARGUMENTS, Parser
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
  metricclust diff good.log failed.log --metric log --lines
  metricclust diff good.model build.log --fail-on new,up""",
    "show": """\
  metricclust show app.model app.log --cluster 3 --context 2
  metricclust show app.log --metric log --cluster 3 --slots""",
    "match": "  metricclust match brands.txt dns.log.gz --column query --metric dns",
    "hunt": """\
  metricclust hunt dns.log.gz --watchlist brands.txt --report findings.html
  metricclust hunt new-domains.txt --allow tranco.csv --output findings.csv""",
    "pairs": """\
  metricclust pairs names.txt --metric edit --within 2 --output pairs.csv
  metricclust pairs alleles.tsv --id sample --metric hamming --within 7""",
    "check": "  metricclust check names.txt --metric mine:distance",
    "compare": """\
  metricclust compare names.txt --metric edit --height 8 --radius 1 --radius 2 --radius 4
  metricclust compare shapes.csv --metric mine:distance -k 6 --truth kind --plot radii.pdf""",
    "warm": "  metricclust warm --metric log --metric dns",
}

#: The options that each command's help lists first.
COMMON_OPTIONS = {
    "cluster": "--metric --height --n-clusters --column --output --report --show --sort --top "
    "--save",
    "predict": "--output --novel --bursts --learn --save",
    "update": "--output --report --top",
    "diff": "--metric --at --last --lines --fail-on --column --report --top",
    "show": "--cluster --context --slots --metric",
    "match": "--metric --within --reason --column --show --output --hits",
    "hunt": "--watchlist --allow --output --report --top",
    "pairs": "--metric --within --id --column --output",
    "check": "--metric --max-distances --column",
    "compare": "--metric --radius --height --n-clusters --truth --column --output --plot",
    "warm": "--metric",
}


# fmt: off
def _cluster(parser: Parser) -> None:
    """Cluster the lines or rows of files. Prints the largest clusters, and can write labelled
    rows, a report and a model."""
    groups.add_clustering(parser)
    add = groups.add_results(parser)
    add("--rare", None, "print the smallest clusters, and the rare variants in large ones")
    add("--domains", None, "print the clusters of dns names by registered domain")
    add("--by", "NAME", "rank the values of a column, such as clients, by how unusual their items "
        "are")
    add("--rules", "FILE.json", "log: write a regular expression and a grok pattern for each "
        "cluster")
    add("--tree", "FILE", "write the tree in Newick format")
    add("--mapping", "FILE.csv", "write a mapping from each spelling to its canonical form, with "
        "suggestions for the uncertain ones; your edits decide the clusters of a rerun")
    add("--accept-all", None, "accept all suggestions of the mapping")
    add("--save", "MODEL", "write a model for predict and update")
    groups.add_resources(parser, memory=True)
    groups.add_metric_options(parser)


def _predict(parser: Parser) -> None:
    """Label new items with a saved model. A pipe is labelled as its lines arrive. An item that
    fits no cluster is novel, labelled -2."""
    groups.add_model(parser)
    groups.add_input(parser, weights=False)
    add = groups.add_output(parser, "(default: standard output)", default="-")
    add("--novel", None, "write only the novel rows; under dns, also those of an unseen domain")
    add("--bursts", None, "write only a row for each known kind that starts to come ten times as "
        "often as in the model; with --novel, write both")
    groups.add_slots(add)
    add("--learn", None, "start a cluster for each novel item, so that it is reported only once")
    add("--save", "MODEL", "with --learn: save the model on exit, also after Ctrl-C (default: "
        "overwrite the model)", nargs="?", const=True, dest="keep")
    groups.add_resources(parser)


def _update(parser: Parser) -> None:
    """Add items to a saved model. Clusters keep their ids. Prints which are new, merged or
    split."""
    groups.add_model(parser)
    groups.add_input(parser)
    add = groups.add_results(parser)
    add("--mapping", "FILE.csv", "as for 'cluster'; its edits replace the model's decisions")
    groups.add_resources(parser, memory=True)


def _diff(parser: Parser) -> None:
    """Report which clusters are new, gone, up or down, or have a number that shifted. BEFORE may
    be a saved model. Exits with 0 if nothing has changed, and with 1 if something has."""
    parser.usage = (
        "metricclust diff BEFORE AFTER [options]\n"
        "       metricclust diff FILE... (--at TIME | --last DURATION) [options]"
    )
    groups.add_metric(parser)
    add = groups.add_group(parser, "comparing")
    add("--at", "TIME", "compare the rows from this time on with those before it")
    add("--last", "DURATION", "compare the last 15m, 1h or the like with what came before")
    add("--fail-on", "CHANGE,...", "exit with 1 only for these: new, gone, up, down, shifted",
        type=values.changes, action="extend")
    add("--lines", None, "print the new lines instead of the summary: whole, in order and numbered")
    add("-C --context", "N", "with --lines: add N lines before and after each (default: 2)",
        type=values.whole)
    add("--height", "H", "as for 'cluster'", type=values.distance)
    add("--radius", "R|auto", "as for 'cluster'", type=values.radius, default=0)
    add("--mapping", "FILE.csv", "apply the edits of this mapping, which is only read",
        dest="edits")
    groups.add_input(parser)
    add = groups.add_output(parser, "(- is standard output); only AFTER's rows are written")
    add("--clusters", "FILE", "write one row for each cluster, in the same formats")
    add("--report", "FILE.html", "write an interactive HTML report, which works offline")
    groups.add_redact(add)
    add("--show", "NAME", "also look for new values in this column or log field",
        many=True)
    add("--top", "N|all", f"how many clusters to print (default: {TOP})",
        type=values.count_or_all, default=TOP)
    groups.add_resources(parser, memory=True, scheduler=False)
    groups.add_metric_options(parser)


def _show(parser: Parser) -> None:
    """Print the lines of one cluster. Without a model, the files are clustered again, and the same
    options give the same ids."""
    parser.usage = "metricclust show [MODEL] FILE... --cluster ID [options]"
    add = groups.add_group(parser, "showing")
    add("--cluster", "ID", "the cluster's id; -1 is noise, and -2 is novel to the model",
        type=int, required=True)
    add("-C --context", "N", "add N lines before and after each, and number the lines",
        type=values.whole, default=0)
    add("--slots", None, "print the values of each <*> of its pattern instead, with the minimum, "
        "median and maximum of numbers")
    add("--mapping", "FILE.csv", "apply the edits of this mapping, which is only read",
        dest="edits")
    add("--top", "N|all", f"how many values to print for each <*> (default: {TOP})",
        type=values.count_or_all, default=TOP)
    groups.add_clustering(parser, writes=False)
    groups.add_resources(parser, memory=True, scheduler=False)
    groups.add_metric_options(parser)


def _match(parser: Parser) -> None:
    """Find the items that are near an entry of a watchlist. Under dns, these are imitations of
    the entries, each with its reason."""
    parser.add_to(ARGUMENTS, "watchlist", metavar="WATCHLIST", help="the entries, such as brands")
    groups.add_metric(parser)
    add = groups.add_group(parser, "matching")
    add("--within", "D", "the largest distance of a hit (default: the metric's default height; "
        "under dns, every imitation)", type=values.distance)
    add("--reason", "REASON,...", "keep only the hits with these reasons; under dns: typo, "
        "confusable, contained, suffix", many=True, dest="reasons")
    add("--watch-column", "NAME", "the watchlist's column, if it is a table", many=True)
    groups.add_input(parser)
    add = groups.add_output(parser, "(- is standard output)")
    add("--hits", None, "write only the rows that match")
    add("--show", "NAME", "list each hit's most common values of a column, such as its clients",
        many=True)
    add("--top", "N|all", "how many hits to print (default: all)", type=values.count_or_all)
    groups.add_resources(parser, scheduler=False)
    groups.add_metric_options(parser)


def _hunt(parser: Parser) -> None:
    """Find domain generators, tunnels and look-alikes in a DNS log. In a plain list of domains, it
    finds families. Exits with 0 if there are no findings, and with 1 if there are."""
    add = groups.add_group(parser, "hunting")
    add("--watchlist", "FILE", "your own domains and brands, whose imitations are findings",
        dest="watched")
    add("--watch-column", "NAME", "the watchlist's column, if it is a table", many=True)
    add("--clients", "NAME", "the column of clients (default: detected)")
    add("--rcodes", "NAME", "the column of response codes (default: detected)")
    groups.add_input(parser)
    add = groups.add_output(parser, "(- is standard output)", what="the findings")
    add("--report", "FILE.html", "write an HTML report, which works offline")
    add("--top", "N|all", f"how many findings to print (default: {TOP})",
        type=values.count_or_all, default=TOP)


def _pairs(parser: Parser) -> None:
    """List every pair of rows within a distance. Equal items are a pair too. The pairs are
    written as they are found, so there may be any number."""
    groups.add_metric(parser)
    add = groups.add_group(parser, "pairs")
    add("--within", "D", "the largest distance of a pair (default: the metric's default height)",
        type=values.distance)
    add("--id", "NAME", "a column of row ids; it is not compared, and names the rows of each pair")
    groups.add_input(parser, weights=False)
    groups.add_output(parser, "(default: standard output)", default="-", what="the pairs")
    groups.add_resources(parser, scheduler=False)
    groups.add_metric_options(parser)


def _check(parser: Parser) -> None:
    """Test whether a distance is a metric. Searches the items for violations of identity,
    symmetry and the triangle inequality, and exits with 1 if it finds one."""
    groups.add_metric(parser, declare=False)
    add = groups.add_group(parser, "search")
    add("--max-distances", "N", "how many distances to compute at most", type=values.count)
    groups.add_input(parser, weights=False)
    groups.add_metric_options(parser)


def _compare(parser: Parser) -> None:
    """Measure what a radius saves, and how far it changes the clusters. Runs the paper's method,
    as published and with weighted leaders, against exact average link."""
    groups.add_metric(parser)
    add = groups.add_group(parser, "experiment")
    add("--radius", "R", "a radius to try; may be repeated (default: 1/8, 1/4 and 1/2 of the "
        "height)", type=values.distance, action="append")
    add("--height", "H", "where to cut the trees (default: as for 'cluster')",
        type=values.distance, many=True)
    add("-k --n-clusters", "K", "make K clusters, instead of cutting at a height",
        type=values.count)
    add("--truth", "NAME", "a column of known labels to score the clusters against; it is not "
        "compared")
    add("--shuffles", "N", "repeat the exact run in N other orders, which break ties otherwise "
        "(default: 3)", type=values.whole, default=3)
    add("--order", "canonical|input", "scan in an order that is independent of the input's (the "
        "default), or in input order", choices=("canonical", "input"), default="canonical")
    groups.add_input(parser)
    add = groups.add_output(parser, "(- is standard output)", what="the table")
    add("--plot", "FILE", "draw agreement and calls against the radius: .png, .pdf or .svg")
    groups.add_resources(parser, memory=True, scheduler=False)
    groups.add_metric_options(parser)


def _warm(parser: Parser) -> None:
    """Compile the inner loops ahead of time. Run it when you build an image, so that no job in it
    has to."""
    parser.usage = "metricclust warm [--metric NAME]..."
    add = groups.add_group(parser, "compiling")
    add("-m --metric", "NAME", "a built-in metric to compile for (default: all)", many=True)
# fmt: on


#: Each adds a command's options to its parser. Its docstring is the command's help.
COMMANDS: dict[str, Callable[[Parser], None]] = {
    "cluster": _cluster,
    "predict": _predict,
    "update": _update,
    "diff": _diff,
    "show": _show,
    "match": _match,
    "hunt": _hunt,
    "pairs": _pairs,
    "check": _check,
    "compare": _compare,
    "warm": _warm,
}
