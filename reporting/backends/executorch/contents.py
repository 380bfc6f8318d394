"""What a program file really holds: the delegates and CPU operators of each method."""

from collections import Counter
from pathlib import Path

from executorch.exir import schema
from executorch.exir._serialize._program import _flatbuffer_to_program, _get_extended_header

from reporting.parakeet.decoding import LOGITS
from reporting.parakeet.families import SHARED_METHODS, family_of_program
from reporting.results.schema import Method
from reporting.system.errors import BadInput

_HEADER_BYTES = 64


def inspect_program(file: Path) -> list[Method]:
    with file.open("rb") as stream:
        start = stream.read(_HEADER_BYTES)
        if start[4:6] != b"ET":
            raise BadInput(f"{file} is not an ExecuTorch program.")
        header = _get_extended_header(start)
        program = _flatbuffer_to_program(start + stream.read(header.program_size - len(start) if header else -1))
    plans = {plan.name: plan for plan in program.execution_plan}
    required = (*SHARED_METHODS, *family_of_program(plans, file).methods)
    methods = [describe_method(plans[name]) for name in dict.fromkeys([*required, *plans]) if not name.endswith(LOGITS)]
    return [method for method in methods if method.delegates or method.cpu_operators]


def describe_method(plan: schema.ExecutionPlan) -> Method:
    calls = [instruction.instr_args for chain in plan.chains for instruction in chain.instructions]
    delegates = (plan.delegates[call.delegate_index].id for call in calls if isinstance(call, schema.DelegateCall))
    operators = (plan.operators[call.op_index].name for call in calls if isinstance(call, schema.KernelCall))
    return Method(name=plan.name, delegates=dict(Counter(delegates)), cpu_operators=dict(Counter(operators)))
