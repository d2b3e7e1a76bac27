"""From a log's records to the application's pattern."""

from math import fsum

from iorig.model.errors import InputError
from iorig.studies.replay.pattern import Pattern, Phase
from iorig.tools.replay import limits
from iorig.tools.replay.groups import Group, groups_of, significant
from iorig.tools.replay.layers import streams_of
from iorig.tools.replay.phases import joined, phase_of
from iorig.tools.replay.records import DIRECTIONS, Log

MOST_PHASES = 6


def infer(log: Log) -> Pattern:
    streams = streams_of(log)
    if not streams:
        raise InputError(_nothing_to_replay(log))
    groups = groups_of(streams)
    weighty = significant(groups)
    chosen = _join_directions(weighty)[:MOST_PHASES]
    # A little stdio is the application's logs and settings, not its data.
    data = [group for group in groups if group.kind.layer != "STDIO" or group in weighty]
    leftovers = [group for group in data if all(group not in members for _, members in chosen)]
    write_bytes, read_bytes = (
        round(fsum(group.bytes for group in data if group.kind.direction == direction))
        for direction in DIRECTIONS
    )
    main = chosen[0][0]
    return Pattern(
        executable=log.executable,
        tasks=log.tasks,
        api=main.api,
        file_per_process=main.file_per_process,
        collective=main.collective,
        transfer_bytes=main.transfer_bytes,
        write_bytes=write_bytes,
        read_bytes=read_bytes,
        phases=[phase for phase, _ in chosen],
        warnings=[
            *log.warnings,
            *limits.of_log(log, streams),
            *_phase_warnings(chosen),
            *limits.of_leftovers(leftovers, write_bytes + read_bytes),
        ],
    )


def _join_directions(groups: list[Group]) -> list[tuple[Phase, list[Group]]]:
    found: list[tuple[Phase, list[Group]]] = []
    for group in groups:
        phase = phase_of(group)
        for place, (other, members) in enumerate(found):
            if both := joined(other, phase):
                found[place] = (both, [*members, group])
                break
        else:
            found.append((phase, [group]))
    return found


def _phase_warnings(chosen: list[tuple[Phase, list[Group]]]) -> list[str]:
    concerned: dict[str, list[str]] = {}
    for number, (phase, members) in enumerate(chosen, start=1):
        texts = (text for group in members for text in limits.of_phase(phase, group))
        for text in dict.fromkeys(texts):
            concerned.setdefault(text, []).append(str(number))
    return [
        f"Phase{'s' * (len(numbers) > 1)} {', '.join(numbers)}: {text}"
        for text, numbers in concerned.items()
    ]


def _nothing_to_replay(log: Log) -> str:
    if log.partial_modules:
        return (
            "the log is partial, and empty of I/O to files: Darshan ran out of records first. "
            "Capture again with a higher MAX_RECORDS and MODMEM."
        )
    what = "records no reads or writes of files" if log.records else "has no I/O records"
    return (
        f"the log is empty: it describes a job of {log.tasks:,} tasks, but {what}. There is "
        "nothing to replay. If the job did use files, see whether Darshan excludes their folder."
    )
