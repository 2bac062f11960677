"""From settings to a program. Nothing is guessed here, and nothing is written."""

from msxbench.assembler.dialects import dialect_named
from msxbench.assembler.output.build import Build, build_of, room_to_work
from msxbench.assembler.passes.settling import run_passes
from msxbench.errors import Diagnostic
from msxbench.project.settings import BuildSettings


def build(settings: BuildSettings) -> Build:
    """Assemble. A source with errors raises nothing: see `has_failed` and `diagnostics`.

    The trial in the settings becomes the build, so settings serve only once.
    """
    asm = settings.trial
    if asm is None:
        with room_to_work():
            asm = run_passes(settings.assembler, dialect_named(settings.dialect), settings.sources)
    result = build_of(asm, settings.format)
    if result.has_failed:
        lacks_file = any("cannot find the file" in each.message for each in result.diagnostics)
        result.diagnostics.extend(settings.notes)
        if lacks_file and settings.project.found_in and not settings.project.file:
            advice = "if a tool of the project makes that file, see 'msxbench init'"
            result.diagnostics.append(Diagnostic(advice, severity="note"))
    result.program.name, result.program.recipe = settings.project.name, settings.recipe
    settings.project.configure(result.program)
    return result
