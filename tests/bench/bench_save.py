"""A whole process that saves the recording, beside the floor."""
from harness import check, measure_in_turns, perfsql, print_row
from reference import Reference


def run(reference: Reference) -> bool:
    saved = reference.recording.with_suffix(".db")
    _, floor, ours = measure_in_turns(["rm", "-f", saved], [reference.floor, reference.recording],
                                      perfsql(reference.recording, f"SELECT perf_save('{saved}')"))
    print_row("perf_save, ms", f"{ours.cpu_seconds * 1e3:.0f}")
    return all([check("CPU time / floor", ours.cpu_seconds / floor.cpu_seconds, 20),
                check("size / the recording's", saved.stat().st_size / reference.recording.stat().st_size, 1)])
