"""The first index of a real handbook, and start to first answer, beside the usual pipeline."""

from pathlib import Path
from statistics import median

from benchmarks.measuring import DESKHAND, HANDBOOK, compare, process, scratch_cache

_QUESTION = "How do I get reimbursed for a conference?"
_ROUNDS = 5


def step(what, *command, cwd=None):
    print(f"  {what} ...", end=" ", flush=True)
    ran = process(*command, cwd=cwd)
    print(f"{ran.cpu_seconds:.2f} CPU s, {ran.megabytes:.0f} MB, after {ran.seconds:.1f} s")
    return ran


def run(options):
    step("We fetch our models", DESKHAND, "kb", "search", "leave")
    with scratch_cache() as cache:
        usual = (options.peers, Path(__file__).parent / "baselines/usual_pipeline.py")
        step("The baseline fetches its model", *usual, cache / "warm-up", "index", cache)
        usual = (*usual, cache / "chroma")
        ours = step("Our index", DESKHAND, "kb", "sync", "--kb", HANDBOOK, cwd=cache)
        theirs = step("The baseline's index, which takes minutes", *usual, "index", HANDBOOK)
        compare("First index", ours.cpu_seconds, theirs.cpu_seconds, "CPU s")

        chat, ask = (DESKHAND, "chat", "--kb", HANDBOOK, _QUESTION), (*usual, "ask", _QUESTION)
        step("Our first chat ever, which fits the classifiers", *chat, cwd=cache)
        pairs = [
            (step("Our answer", *chat, cwd=cache), step("The baseline's", *ask))
            for _ in range(_ROUNDS)
        ]
    for what, field, unit in (("Start to first answer", 2, "CPU s"), ("Peak memory", 1, "MB")):
        compare(what, *(median(pair[side][field] for pair in pairs) for side in (0, 1)), unit)
