import json
import random
from pathlib import Path

import jsonschema
import pytest
import yaml
from limits import capped

import vidbw
from vidbw.batches.jobfile import COMMANDS, job_file_text, read_entries
from vidbw.batches.schema import job_file_schema
from vidbw.jobs import Job
from vidbw.settings.stylize import PRESETS, StylizeOptions
from vidbw.settings.track import TrackOptions, parse_named_points

CONFIGS = Path(__file__).parents[2] / "configs"
JOB = "jobs:\n  - stylize: a.jpg\n    output: a.png\n"
TRACK = "jobs:\n  - track: a.mp4\n    output: a.csv\n    outlines: a.json\n"


def options_of(project, text):
    project.jobs(text)
    return read_entries(project.file)[0].options


@pytest.mark.parametrize(
    ("key", "typed", "meant"),
    [
        ("contrast", "1e-3", 0.001),
        ("invert", "yes", True),
        ("invert", "Off", False),
        ("start", "00:01:30", "00:01:30"),
        ("start", "1:30", "1:30"),
        ("radius", "010", 10),
        ("layers", "2024", Path("2024")),
        ("layers", "no", Path("no")),
        ("ink_colour", "'#203040'  # navy", "#203040"),
        ("accent", "null", None),
        ("preset", "Noir", "noir"),
    ],
)
def test_values_mean_what_was_typed(project, key, typed, meant):
    assert getattr(options_of(project, f"{JOB}    {key}: {typed}\n"), key) == meant


@pytest.mark.parametrize(
    "typed", ["{door: [1, 2, 3.5, 4]}", "door=1,2,3.5,4", "[{door: [[1, 2], [3.5, 4]]}]"]
)
def test_lines_in_every_spelling(project, typed):
    lines = options_of(project, f"{TRACK}    line: {typed}\n").line
    assert parse_named_points(lines, "line") == {"door": ((1, 2), (3.5, 4))}


@pytest.mark.parametrize("typed", ["a.png, b.svg", "\n      a.png\n      b.svg", "masks/, a.mp4"])
def test_outputs_that_lack_their_brackets_are_not_one_name(project, typed):
    with pytest.raises(vidbw.UsageError, match="several names"):
        options_of(project, JOB.replace("a.png", typed))
    assert options_of(project, JOB.replace("a.png", f"'{typed}'"))


def test_one_value_stands_for_a_list(project):
    text = "jobs: [{contours: a.jpg, output: a.png, method: patches, levels: 3}]"
    assert options_of(project, text).levels == (3,)


@pytest.mark.parametrize("command", COMMANDS)
def test_every_setting_can_be_given(project, command):
    options = COMMANDS[command].of(**({"model": "m.npz"} if command == "track" else {}))
    job = {command: "a.mp4", "output": "b.mp4", **options.model_dump(mode="json")}
    assert options_of(project, yaml.safe_dump({"jobs": [job]})).model_dump() == options.model_dump()
    jsonschema.validate({"jobs": [job]}, job_file_schema())


@pytest.mark.parametrize(
    ("default", "own"), [("preset: noir", "radius: 9"), ("radius: 9", "preset: noir")]
)
def test_a_setting_wins_over_a_preset_wherever_each_stands(project, default, own):
    options = options_of(project, f"defaults: {{stylize: {{{default}}}}}\n{JOB}    {own}\n")
    assert (options.radius, options.threshold) == (9, PRESETS["noir"]["threshold"])


def test_a_job_replaces_or_cancels_a_default(project):
    defaults = "defaults: {stylize: {preset: noir, accent: red}}\n"
    options = options_of(project, f"{defaults}{JOB}    preset: ink\n    accent: null\n")
    assert options.model_dump() == StylizeOptions().model_dump()


def test_anchors_and_merges(project):
    project.jobs("""
        jobs:
          - &first {stylize: a.jpg, output: a.png, radius: 9}
          - {output: b.png, <<: *first}
    """)
    second = read_entries(project.file)[1]
    assert (second.outputs[0].text, second.options.radius) == ("b.png", 9)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_a_file_saved_on_windows(project, encoding):
    project.photos("été/new.jpg")
    text = "jobs:\r\n  - stylize: .\\été\\*.jpg\r\n    output: out\\{stem}\\\r\n"
    project.file.write_bytes(text.encode(encoding))
    assert project.plan() == {"été/new.jpg": ["out/new/"]}


def test_a_file_pasted_from_a_web_page(project):
    project.photos("a.jpg")
    project.jobs(JOB.replace(" ", "\xa0"))
    assert project.plan() == {"a.jpg": ["a.png"]}


def test_globs_and_templates_need_no_quotes(project):
    project.photos("a.jpg")
    project.jobs("jobs:\n  - stylize: *.jpg\n    output: [{stem}.png, out/{stem}/{frame}.svg]")
    assert project.plan() == {"a.jpg": ["a.png", "out/a/{frame}.svg"]}


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        (JOB + "    treshold: 1", 4, "'treshold'; did you mean 'threshold'"),
        (JOB + "    ink-colour: red", 4, "did you mean 'ink_colour'"),
        (JOB + "    preset: nior", 4, "did you mean 'noir'"),
        (JOB + "    radius: 900", 4, "radius: input should be less than or equal to 50"),
        (JOB + "    threshold: 0,5", 4, "threshold: input should be a valid number"),
        (JOB + "    ink_colour: #203040", 4, "a colour needs quotes"),
        (JOB + "    accent: #ff0000", 4, "accent: has no value"),
        (JOB + "    output: b.png", 4, "'output' is given twice, first on line 3"),
        (JOB + "    track: b.mp4", 4, "a job names one of"),
        (JOB + "\tradius: 3", 4, "Indent with spaces"),
        (JOB + "    start: 'oops\n    end: 4\n", 4, "not valid YAML"),
        (JOB + "    start: !!python/name:os.sep ''", 4, "tags are not supported"),
        (JOB + "---\n" + JOB, 5, "second document"),
        (JOB + "version: 2", 4, "version 1 only"),
        (JOB + "defaults:\n  contours:\n    threshold: 7", 6, "threshold"),
        (JOB + "defaults:\n  preset: noir", 5, "under their command"),
        (JOB.replace("output", "outputs"), 3, "did you mean 'output'"),
        (JOB.replace("stylize", "stylise"), 2, "did you mean 'stylize'"),
        (JOB.replace("jobs", "job"), 1, "did you mean 'jobs'"),
        (JOB.replace("a.png", "a.csv"), 3, "stylize cannot write"),
        (JOB.replace("a.png", "a.avi"), 3, "does not say what to write"),
        (JOB.replace("a.png", '"out\\new.png"'), 3, "single quotes"),
        (JOB.replace("a.png", '"out\\Users.png"'), 3, "single quotes"),
        (JOB.replace("a.png", "a/" * 900 + "a.png"), 3, "too long"),
        (TRACK + "    model: m.npz", 2, "give outlines to learn or model to reuse"),
        ("jobs:\n  - stylize: a.jpg", 2, "no output"),
        ("# nothing yet", 1, "at least one job"),
        ("jobs: " + "[" * 100_000, 1, "nest"),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_a_fault_is_named_with_its_line(project, text, line, words):
    project.photos("a.jpg")
    project.jobs(text)
    message = project.error()
    assert f"jobs.yaml: line {line}: " in message
    assert words in message
    assert sorted(path.name for path in project.root.iterdir()) == ["a.jpg", "jobs.yaml"]


def test_other_encodings_are_refused(project):
    project.file.write_bytes(JOB.replace("a.png", "été.png").encode("cp1252"))
    assert "line 3: the text is not UTF-8" in project.error()


def test_huge_files_and_alias_bombs_are_refused(project):
    project.jobs(JOB + "#" * 5_000_000)
    assert "5 MB at most" in project.error()
    steps = [f"k{n + 1}: &k{n + 1} [{', '.join([f'*k{n}'] * 9)}]" for n in range(12)]
    project.jobs("\n".join(["k0: &k0 lol", *steps]))
    assert "aliases expand" in project.error()


@capped()
def test_mangled_files_give_a_plan_or_a_usage_error(project):
    project.sample("pets-outline.png", "samples/pets-outline.png")
    for name in ("pets.mp4", "astronaut.jpg"):
        (project / "samples" / name).touch()
    texts = [path.read_text("utf-8").replace("../", "") for path in sorted(CONFIGS.glob("*.yaml"))]
    pieces = [*"[]{}:,-#&*!|>'\"\\\t\n /?~\0é", "<<: ", "null", "&a ", "*a", "{stem}", "1e999", ""]
    chance, planned = random.Random(7), 0
    for _ in range(600):
        text = chance.choice(texts)
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(text))
            text = text[:at] + chance.choice(pieces) + text[at + chance.randint(0, 6) :]
        project.jobs(text)
        try:
            planned += bool(project.run(dry_run=True))
        except vidbw.UsageError as error:
            assert "line " in str(error)
    assert 0 < planned < 600


def test_a_saved_job_holds_what_was_given_and_reads_back(project, monkeypatch):
    project.photos("in/no [1].jpg", "in/strokes.png")
    monkeypatch.chdir(project / "in")
    options = StylizeOptions(
        preset="noir", radius=9, ink_colour="#203040", start="0:00", scribbles="strokes.png"
    )
    job = Job(Path("no [1].jpg"), ("../out/a.png", str(project / "frames") + "/"), options)
    project.jobs(job_file_text(job, project.file))
    assert yaml.safe_load(project.file.read_text("utf-8"))["jobs"] == [
        {
            "stylize": "in/no [1].jpg",
            "output": ["out/a.png", "frames/"],
            "preset": "noir",
            "radius": 9,
            "ink_colour": "#203040",
            "start": "0:00",
            "scribbles": "in/strokes.png",
        }
    ]
    assert project.plan() == {"in/no [1].jpg": ["out/a.png", "frames/"]}


def test_a_saved_track_job_reads_back(project):
    given = {"frame": 3, "zone": "door=1,2,3,4", "ignore": "5,6,7,8"}
    job = Job(project / "a.mp4", ("a.csv",), TrackOptions(outlines=project / "a.json", **given))
    read = options_of(project, job_file_text(job, project.file))
    assert read == TrackOptions(outlines="a.json", **given)


def test_the_schema_file_is_up_to_date():
    stored = json.loads((CONFIGS / "jobs.schema.json").read_text("utf-8"))
    assert stored == job_file_schema(), "python -m vidbw.batches.schema > configs/jobs.schema.json"


@pytest.mark.parametrize("wrong", ["treshold: 1", "radius: 900", "preset: nior"])
def test_the_schema_finds_faults(wrong):
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(yaml.safe_load(f"{JOB}    {wrong}"), job_file_schema())


@pytest.mark.parametrize("config", sorted(CONFIGS.glob("*.yaml")), ids=lambda path: path.name)
def test_the_examples_fit_the_schema_and_run(project, inline, config):
    text = config.read_text("utf-8")
    jsonschema.validate(yaml.safe_load(text), job_file_schema())
    for name in ("pets.mp4", "pets-outline.png", "astronaut.jpg"):
        project.sample(name, f"samples/{name}")
    (project / "configs").mkdir()
    project.file = project / "configs" / config.name
    project.jobs(text)
    outcomes = project.run()
    assert {outcome.status for outcome in outcomes} == {"done"}
    assert all(Path(name).stat().st_size for outcome in outcomes for name in outcome.outputs)
    assert set(project.statuses()) == {"skipped"}
