import shlex

from bs4 import BeautifulSoup
from markdown_it import MarkdownIt

from reporting.analysis.two_runs import compare_results
from reporting.present.first_screen import answers_of
from reporting.present.formats.markdown import comparison_markdown, summary_markdown
from reporting.present.judge import judge
from reporting.present.verdict import verdict_on
from reporting.results.schema import Diagnosis, OperatorTime, Profile
from tests.synthetic import corrupt, make_results


def gated(slowdown=1.0):
    times = {"torch-fp32": 1.6, "xnnpack-8da4w-base": 0.3, "xnnpack-8da4w-head": 0.3 * slowdown}
    results = make_results(times, processes=6, repeats=36)
    results.variants[2].options["base"] = "xnnpack-8da4w-base"
    return results, *results.variants[1:]


def undelegate(variant):
    encoder = variant.export.methods[1]
    encoder.delegates = {"XnnpackBackend": 13}
    encoder.cpu_operators = {"aten::view_copy": 40, "aten::_softmax": 3, "aten::bmm": 9, "aten::add": 2}


def sentences(results):
    (cause,) = verdict_on(judge(results)).causes
    return [*cause.sentences, *cause.details]


def as_text(summary):
    page = BeautifulSoup(MarkdownIt().enable("table").render(summary), "html.parser")
    return page.text


def test_operators_that_left_the_delegate_are_named_in_the_summary():
    results, _, head = gated(2)
    undelegate(head)
    moved, stage, operators = sentences(results)
    assert moved.startswith("52 operators")
    assert operators == (
        "In `encoder`, `aten::bmm` ×9, `aten::_softmax` ×3 and `aten::view_copy` ×40 now run on the CPU, outside the "
        "delegate; it makes 13 delegate calls where the base makes 1."
    )
    assert stage.startswith("The added time is in the encoder (26")
    assert "aten::bmm ×9, aten::_softmax ×3" in as_text(summary_markdown(results))


def test_operators_that_entered_it_are_named_too():
    results, base, _ = gated(2)
    undelegate(base)
    assert "`aten::view_copy` ×40 no longer run outside the delegate" in sentences(results)[-1]


def test_a_comparison_of_two_runs_says_what_changed():
    base, new = (make_results({"torch-fp32": 1.6, "xnnpack-8da4w": seconds}) for seconds in (0.3, 0.6))
    new.variants[1].export.sha256 = "another"
    undelegate(new.variants[1])
    assert "aten::bmm ×9" in as_text(comparison_markdown(compare_results(judge(base), judge(new))))


def test_a_slower_runtime_is_told_from_a_changed_export_and_the_tracer_names_its_operator():
    results, base, head = gated(2)
    head.export.sha256 = base.export.sha256
    for variant, seconds in ((base, {"Convolution": 0.1, "Add": 0.01}), (head, {"Convolution": 0.4, "Add": 0.011})):
        times = [
            OperatorTime(method="encoder", delegate="X", operator=k, calls=1, seconds=v) for k, v in seconds.items()
        ]
        variant.profile = Profile(operators=times)
    same, _, traced = sentences(results)
    assert "same program" in same
    assert traced == "In one traced call, the time rose most in `Convolution` (100 ms to 400 ms)."


def test_wrong_words_name_the_layer_and_the_command_that_repeats_the_diagnosis():
    results, _, head = gated()
    results.command = "parakeet-report run quick -p 'title=A b' -p pair.head=new/python --shard 1/2"
    corrupt(head, 0.5)
    head.diagnosis = Diagnosis(clip="clip-0", departures={"layer 3": 0.41, "layer 4": None, "decoder": 0.2})
    (cause,) = verdict_on(judge(results)).causes
    assert cause.sentences == [
        "The first stage that departs from PyTorch is layer 3: given the same input, its output is 41.0% away. "
        "So do layer 4 and decoder."
    ]
    shortest = min(results.clips, key=lambda clip: clip.samples).id
    assert shlex.split(cause.command) == [
        *("parakeet-report", "diagnose", "quick", "-p", "title=A b", "-p", "pair.head=new/python"),
        *("--variant", head.name, "--clip", shortest),
    ]
    shown = as_text(summary_markdown(results))
    assert "layer 3" in shown and cause.command in shown


def test_a_ready_program_is_not_sent_to_a_diagnosis_that_would_refuse_it():
    results, _, head = gated()
    head.options["program"] = "model.pte"
    corrupt(head, 0.5)
    verdict = verdict_on(judge(results))
    assert (verdict.word, verdict.causes) == ("FAIL", [])


def test_a_changed_setting_leads_the_cause():
    results, _, head = gated(2)
    head.backend = head.options["backend"] = "portable"
    undelegate(head)
    assert sentences(results)[0] == "It differs from its base in `backend` (xnnpack to portable)."
    cause = answers_of(verdict_on(results))[0]
    assert cause.label == "Cause" and "`backend`" in cause.text and "aten::" not in cause.text


def test_a_pass_has_no_cause():
    results, _, head = gated()
    undelegate(head)
    verdict = verdict_on(judge(results))
    assert (verdict.word, verdict.causes) == ("PASS", [])
