"""The files that `msxbench build` makes of a program in C."""

from msxbench.errors import UsageError
from msxbench.program import Program
from msxbench.project import destinations
from msxbench.project.destinations import Output
from msxbench.project.project_file import Project
from msxbench.project.writing import Wanted, symbol_outputs


def write_cartridge(project: Project, program: Program, wanted: Wanted) -> list[Output]:
    """The ROM, and its symbols if they are wanted. Nothing is written unless all can be."""
    assert project.source
    if wanted.listing or (wanted.output and wanted.output.suffix.lower() in (".ihx", ".hex")):
        raise UsageError("a source in C gives a ROM and symbols, but no listing or Intel HEX")
    folder = project.folder if project.file else project.source.parent
    inside = [destinations.project_top(project.folder)]
    if wanted.output:
        outputs = [Output(wanted.output, program.data, "-o")]
    elif project.output:
        outputs = [Output(project.output, program.data, "the project file", inside)]
    else:
        outputs = [Output(folder / f"{project.name}.rom", program.data, "the build", inside)]
    outputs += symbol_outputs(program, wanted)
    for output in outputs:
        destinations.check_output(output, program.files)
    destinations.check_distinct(outputs)
    for output in outputs:
        destinations.write_output(output)
    return outputs
