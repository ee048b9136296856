import numpy as np
import pytest

from deckwave.errors import InputError
from deckwave.io.waveforms.registry import read


def lvm(hits, *, x="One", repeat=False, rate=102_400, delta_x="9.765625E-6", pause_s=None):
    """Return a one-channel file. Time restarts at each hit, unless `pause_s` lies between them."""
    lines = ["LabVIEW Measurement\t", "Writer_Version\t2", f"X_Columns\t{x}", "***End_of_Header***\t"]
    for number, hit in enumerate(hits):
        if repeat or not number:
            lines += ["\t", "Channels\t1\t", f"Samples\t{len(hit)}\t", "X_Dimension\tTime\t"]
            lines += [f"Delta_X\t{delta_x}\t", "***End_of_Header***\t\t", "X_Value\tVoltage\tComment"]
        start = 0 if pause_s is None else number * (len(hit) / rate + pause_s)
        lines += [
            ("" if x == "No" else f"{start + n / rate:.6f}") + f"\t{value:.6f}" for n, value in enumerate(hit)
        ]
    return "\n".join(lines) + "\n"


FORMS = {
    "plain": lambda text: text,
    "windows": lambda text: text.replace("\n", "\r\n"),
    "commas": lambda text: text.replace("\t", ","),
    "decimal comma": lambda text: text.replace(".", ","),
    "no last line end": lambda text: text.rstrip(),
    "utf-16": lambda text: text.encode("utf-16"),
    "comment": lambda text: text.replace("\t0.841471\n", "\t0.841471\tfirst * hit\n"),
    "special block": lambda text: text + "***Start_Special***\n1\t2\n***End_Special***\n",
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    "options", [{}, {"x": "No"}, {"repeat": True}, {"x": "No", "repeat": True}, {"pause_s": 2}]
)
def test_every_form_gives_the_same_hits(write, wave, form, options):
    hits = np.stack([wave, -wave, wave[::-1]])
    records = read(write(FORMS[form](lvm(hits, **options)), "a.LVM"))
    assert np.array_equal(records.samples, hits)
    assert (records.sample_rate_hz, records.channel, records.warnings) == (102_400, "Voltage", ())


def test_blocks_of_one_unbroken_recording_are_joined(write, wave):
    records = read(write(lvm(wave.reshape(4, -1), pause_s=0), "a.lvm"))
    assert np.array_equal(records.samples, [wave])
    assert "one record" in records.warnings[0]


@pytest.mark.parametrize(
    ("delta_x", "warns"), [("0.000010", False), ("1.000000", False), ("2.000000E-5", True)]
)
def test_the_time_column_corrects_delta_x(write, wave, delta_x, warns):
    records = read(write(lvm([wave], delta_x=delta_x), "a.lvm"))
    assert (records.sample_rate_hz, bool(records.warnings)) == (102_400, warns)


@pytest.mark.parametrize(
    ("hits", "repeat", "shape"), [(1, False, (1, 390)), (3, False, (2, 400)), (3, True, (2, 400))]
)
def test_missing_rows_are_marked_and_never_padded(write, wave, hits, repeat, shape):
    text = "".join(lvm([wave] * hits, repeat=repeat).splitlines(keepends=True)[:-10])
    records = read(write(text, "a.lvm"))
    assert (records.samples.shape, records.cut_short) == (shape, True)
    assert "promises 400 samples, but 390" in records.warnings[0]
    assert (records.warnings[0].code, records.warnings[0].values["found"]) == ("cut_short", 390)


def test_no_cut_goes_unnoticed(write, wave):
    text = lvm([wave[:40]])
    for length in range(1, len(text) - 1):
        try:
            assert read(write(text[:length], "a.lvm"), sample_rate_hz=1e5).cut_short, length
        except InputError:
            continue


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text[:-4], "line 411: .*truncated"),
        (lambda text: text[:60], "truncated"),
        (lambda text: text.replace("\t0.841471", "\tabc"), "line 12: 'abc' in column 2"),
        (lambda text: text.replace("\n0.000010", "\noops"), "line 13: 'oops' in column 1"),
        (lambda text: text.replace("\t0.841471", "\t"), "line 13: .*empty cell"),
        (lambda text: text.replace("\tTime", "\tFrequency"), "not time"),
    ],
)
def test_damage_is_named(write, wave, damage, cause):
    with pytest.raises(InputError, match=cause):
        read(write(damage(lvm([wave])), "a.lvm"))


def test_hits_of_different_lengths_are_refused(write, wave):
    with pytest.raises(InputError, match="differ in length"):
        read(write(lvm([wave, wave[:50]], repeat=True), "a.lvm"))
