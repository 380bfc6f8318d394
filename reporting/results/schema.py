"""The schema of results.json. Each stage fills its part and hands the whole on.

Plain dataclasses, because the measuring side of a bundle builds them with the standard library alone.
`store.py` validates, reads and writes them.
"""

from dataclasses import dataclass, field
from typing import Any, Literal

from reporting.results.spans import SAMPLE_RATE as SAMPLE_RATE
from reporting.results.spans import Span as Span
from reporting.results.spans import TimedWord as TimedWord

SCHEMA_VERSION = 1
UNFINISHED = "The run has not finished. It is still going, or it was killed."

Status = Literal["ok", "failed", "skipped"]
Weights = Literal["real", "tiny", "random"]
Outcome = Literal["holds", "fails", "undecided"]
Word = Literal["PASS", "UNDECIDED", "FAIL"]
Phase = Literal["first", "warmup", "warm", "corpus", "order"]
Disturbance = Literal["cpu", "gpu", "heat", "unwatched"]
"""Other processes on the CPU or the GPU, a throttled phone, or a machine whose load could not be read."""


@dataclass(kw_only=True)
class Device:
    """Where a variant ran.

    `software` is a CPU that poses as a GPU. `unproven` is a delegate's, which nothing here can see.
    """

    name: str
    kind: Literal["cpu", "gpu", "software", "unproven"]
    api: str
    """`cpu`, or the backend whose device it is."""
    driver: str = ""
    features: dict[str, bool] = field(default_factory=dict)
    """Vulkan: storage_8bit, storage_16bit, float16 and integer_dot_product, as the device supports them."""
    details: dict[str, str] = field(default_factory=dict)
    evidence: list[str] = field(default_factory=list)
    """How the measuring process proved it, such as the driver library that it mapped."""


@dataclass(kw_only=True)
class DriverAttempt:
    """One Vulkan manifest, and what loading it gave."""

    manifest: str
    library: str = ""
    missing_libraries: list[str] = field(default_factory=list)
    error: str | None = None
    devices: list[Device] = field(default_factory=list)


@dataclass(kw_only=True)
class Machine:
    """A machine that measured. It carries no host name, user name or environment."""

    system: str
    cpu: str
    cores: int
    memory_bytes: int
    libraries: dict[str, str] = field(default_factory=dict)
    nvidia_gpus: list[Device] = field(default_factory=list)
    vulkan_drivers: list[DriverAttempt] = field(default_factory=list)


@dataclass(kw_only=True)
class Model:
    name: str
    weights: Weights
    fingerprint: str
    """A hash of the weights and their configuration."""
    revision: str | None = None


@dataclass(kw_only=True)
class Clip:
    id: str
    path: str
    """The recording, for the report's players."""
    sha256: str
    """Of the decoded audio: 16 kHz mono little-endian float32."""
    samples: int
    reference: str | None = None
    language: str = "en"
    set: str = ""
    """Which entry of `audio` it came from, where there are several."""
    cuts: list[int] = field(default_factory=list)
    """Sample offsets that divide a recording longer than the export's bound into windows."""
    overlaps: list[int] = field(default_factory=list)
    """For each cut, how many samples the windows on both sides reach past it. 0 at a pause. Empty if none does."""
    public: bool = False
    """It is made only of the bundled sample or a public download, so a report may embed it."""
    condition: str = ""
    """What was done to the recording, such as `noise`. Empty for speech as it was recorded."""
    level: float | None = None
    """How hard that condition is, in its own unit."""
    source: str = ""
    """The id of the recorded clip that it is a copy of. Empty if it is no copy."""
    speech: list[Span] | None = None
    """Where a voice activity detector hears speech. Null if it was not asked."""

    @property
    def seconds(self) -> float:
        return self.samples / SAMPLE_RATE


@dataclass(kw_only=True)
class Method:
    """How one method of a program was partitioned."""

    name: str
    delegates: dict[str, int] = field(default_factory=dict)
    cpu_operators: dict[str, int] = field(default_factory=dict)
    largest_texture: int | None = None
    """The longest side of any 3D texture that its delegates allocate, in texels."""


@dataclass(kw_only=True)
class Export:
    key: str
    """Names the cache entry. For a ready program, its hash."""
    sha256: str
    size_bytes: int
    """The .pte and any .ptd beside it."""
    seconds: float | None = None
    cached: bool = False
    methods: list[Method] = field(default_factory=list)
    quantized_share: float | None = None
    """Of the model's weights, by count. Null for a ready program."""
    libraries: dict[str, str] = field(default_factory=dict)
    made_for: dict[str, str] = field(default_factory=dict)
    """The device that it was compiled for, where it runs on no other kind."""
    notes: list[str] = field(default_factory=list)


@dataclass(kw_only=True)
class Timing:
    """One inference, in the order taken. Only `warm` ones enter medians and intervals.

    `first` is a process's first call, `corpus` the one pass over every clip, and `order` the long-short-long check.
    Variants take turns, so samples with the same process, round and clip are neighbours in time.
    """

    process: int
    round: int
    clip: str
    phase: Phase
    started_s: float
    """Since measuring began."""
    preprocess_s: float
    encoder_s: float
    decode_s: float | None
    """Null with random weights, which are not decoded."""
    frames: int
    tokens: int
    runtime_s: float | None = None
    """The part spent inside the runtime's own calls."""
    busy: bool = False
    """It was disturbed, so it is no evidence of which runtime is faster."""

    @property
    def total_s(self) -> float:
        return self.preprocess_s + self.encoder_s + (self.decode_s or 0.0)


@dataclass(kw_only=True)
class Process:
    index: int
    load_s: float
    peak_memory_bytes: int | None = None
    gpu_memory_bytes: int | None = None
    cold_start_s: float | None = None
    """From starting the process to its first transcript."""
    gpu_shared: bool = False
    """Another process was using its GPU."""
    extra: bool = False
    """Started beyond the planned number, because a comparison was still undecided."""


@dataclass(kw_only=True)
class Change:
    """A clip whose transcript differed from the same variant's earlier one."""

    clip: str
    phase: Phase
    before: str
    after: str


@dataclass(kw_only=True)
class OperatorTime:
    method: str
    delegate: str | None
    """Null for an operator of the runtime's own CPU kernels."""
    operator: str
    calls: int
    seconds: float


@dataclass(kw_only=True)
class Profile:
    """One traced inference on the first timed clip, and the encoder's floors on that clip."""

    operators: list[OperatorTime] = field(default_factory=list)
    encoder_operations: float | None = None
    encoder_bytes: float | None = None
    peak_operations_per_s: float | None = None
    peak_bytes_per_s: float | None = None
    notes: list[str] = field(default_factory=list)


@dataclass(kw_only=True)
class Diagnosis:
    """One clip, run layer by layer on the variant's backend and in PyTorch with the same quantization."""

    clip: str
    departures: dict[str, float | None] = field(default_factory=dict)
    """In order, the stages that differ by more than rounding, with their distances. Null is NaN or infinity."""


@dataclass(kw_only=True)
class Check:
    name: str
    passed: bool
    """False only if it fails. `outcome` tells a check that holds from one that is undecided."""
    detail: str
    outcome: Outcome = "holds"
    remedy: str = ""
    """What would settle an undecided check."""

    def __post_init__(self) -> None:
        if not self.passed:
            self.outcome = "fails"


@dataclass(kw_only=True)
class DecodingStep:
    frame: int
    piece: str
    """The token's text, which is empty for a blank."""


@dataclass(kw_only=True)
class Divergence:
    """On one clip, at the steps that the eager fp32 reference took."""

    steps: int
    kl: float
    """KL divergence of the variant's token probabilities from the reference's, in nats, summed over the steps."""
    top_differs: int
    """The steps at which its likeliest token was not the reference's."""


@dataclass(kw_only=True)
class Simulation:
    size_bytes: int
    """An estimate of the same variant's export for XNNPACK."""
    notes: list[str] = field(default_factory=list)


@dataclass(kw_only=True)
class Calibration:
    """The unlabelled audio that guided a variant's quantization."""

    key: str
    """A hash of that audio and the model's weights."""
    clips: int
    seconds: float
    clip_hashes: list[str] = field(default_factory=list)
    """Each clip's sha256. A clip that guided a variant is no evidence for it."""


@dataclass(kw_only=True)
class VariantResult:
    name: str
    backend: str
    precision: str
    options: dict[str, Any] = field(default_factory=dict)
    """The variant's resolved parameters."""

    status: Status = "ok"
    error: str | None = None
    """Why it could not be exported or measured, or was skipped. Failed checks are in `checks`."""
    log_tail: str | None = None
    warnings: list[str] = field(default_factory=list)

    size_bytes: int | None = None
    wer: float | None = None
    rtfx: float | None = None
    checks: list[Check] = field(default_factory=list)
    base_checks: list[Check] = field(default_factory=list)
    """Its checks against its `base`, as a merge found them. They stand where that base gave way to another shard's."""

    model: Model | None = None
    """Null for the run's own model."""
    simulated: bool = False
    """Eager PyTorch imitated the variant's arithmetic, so its times say nothing of an export's."""
    simulation: Simulation | None = None
    calibration: Calibration | None = None
    export: Export | None = None
    machine: int = 0
    """An index into `Results.machines`."""
    run: int = 0
    """Which of the merged runs measured it. Only variants of one run and machine took turns."""
    device: Device | None = None
    runtime: dict[str, str] = field(default_factory=dict)
    """What executed it: the runner, its versions and its threads."""
    processes: list[Process] = field(default_factory=list)
    timings: list[Timing] = field(default_factory=list)
    disturbances: list[Disturbance] = field(default_factory=list)
    """Why some of its timings are `busy`. Where it is empty, the CPU was."""
    transcripts: dict[str, str] = field(default_factory=dict)
    """By clip id."""
    words: dict[str, list[TimedWord]] = field(default_factory=dict)
    """The same words with their times. Empty for a runner that gives no times."""
    steps: list[DecodingStep] = field(default_factory=list)
    """How the fp32 reference of a transducer decoded the first timed clip."""
    divergence: dict[str, Divergence] = field(default_factory=dict)
    """By clip id. Empty for the reference, and for a variant that gives no probabilities."""
    outputs_checked: bool = True
    """False for upstream's binaries, which return only text and so cannot show NaN or infinity."""
    non_finite_clips: list[str] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)
    joules_per_audio_second: float | None = None
    profile: Profile | None = None
    diagnosis: Diagnosis | None = None
    """Made when its words are wrong and its base's are right."""

    def fail(self, error: str, log_tail: str | None = None) -> None:
        self.status, self.error, self.log_tail = "failed", error, log_tail


@dataclass(kw_only=True)
class Block:
    """One piece of a user's notebook. `png` is base64, and `table` is CSV."""

    kind: Literal["markdown", "text", "png", "table"]
    content: str


@dataclass(kw_only=True)
class Section:
    title: str
    blocks: list[Block] = field(default_factory=list)


@dataclass(kw_only=True)
class Failure:
    """What stopped the run as a whole."""

    stage: str
    message: str
    exit_code: int
    unfinished: bool = False
    """The run is still going, or was killed: nothing has failed yet."""


@dataclass(kw_only=True)
class Results:
    schema_version: int = SCHEMA_VERSION
    title: str
    started: str
    """ISO 8601, in UTC."""
    tool_version: str
    params: dict[str, Any]
    command: str = ""
    commit: str | None = None
    """Of the repository in which the command ran."""
    shard: str | None = None
    shards: list[str] = field(default_factory=list)
    """The shards that a merge joined."""
    model: Model | None = None
    machines: list[Machine] = field(default_factory=list)
    clips: list[Clip] = field(default_factory=list)
    timed_clips: list[str] = field(default_factory=list)
    """Ids of the clips that were repeated. The first is the one in the table."""
    variants: list[VariantResult] = field(default_factory=list)
    sections: list[Section] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    failure: Failure | None = None
    verdict: Word | None = None
    """Null until the run has been judged."""

    def skip_unmeasured(self, why: str) -> None:
        """A variant that was never measured must not read as `ok`."""
        for variant in self.variants:
            if variant.status == "ok" and not variant.timings:
                variant.status, variant.error = "skipped", f"Not measured: {why}."
