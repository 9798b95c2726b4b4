import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rtcue.errors import RtcueError
from rtcue.files.annotations import read_annotation

TIMES = [0.25, 0.75, 1.26, 1.77, 2.3, 2.81, 3.32, 3.85, 4.36]
PLACES = [3, 4, 1, 2, 3, 4, 1, 2, 3]


def lines(pattern, head=""):
    rows = zip(TIMES, [*TIMES[1:], 4.9], PLACES, strict=True)
    return head + "".join(
        pattern.format(
            t=t,
            c=str(t).replace(".", ","),
            next=n,
            p=p,
            z=p - 1,
            i=i,
            bar=(i + 2) // 4 + 1,
            ms=round(1000 * t),
            frame=round(44100 * t),
            down=int(p == 1),
        )
        + "\n"
        for i, (t, n, p) in enumerate(rows)
    )


def read(tmp_path, text, name="song.csv", encoding="utf-8"):
    (tmp_path / name).write_bytes(text.encode(encoding))
    return read_annotation(tmp_path / name)


WITH_BARS = {
    "beats": lines("{t}\t{p}"),
    "spaces": lines("  {t}   {p} "),
    "csv": lines("{t},{p}"),
    "comma and space": lines("{t}, {p}"),
    "quoted": lines('"{t}","{p}"', '"time","beat"\n'),
    "header": lines("{t},{p}", "Time (s),Beat\n"),
    "columns swapped": lines("{p},{t}", "beat,time\n"),
    "columns swapped, no header": lines("{p},{t}"),
    "pandas index": lines("{i},{t},{p}.0", ",time,position\n"),
    "bar column first": lines("{t},{bar},{p}", "time,bar,beat\n"),
    "semicolons": lines("{c};{p}", "sep=;\nZeit;Schlag\n"),
    "decimal comma, tab": lines("{c}\t{p}"),
    "decimal comma, space": lines("{c} {p}"),
    "decimal comma, quoted": lines('"{c}",{p}'),
    "titles": lines("{t},{p}", "Beats of song 12\nExported,2024\n,\n\ntime,beat\n"),
    "title with a number": lines("{t}\t{p}", "01 Opening song\ntime\tbeat\n"),
    "comments": lines("{t}\t{p}", "# 120 BPM, 4/4\n"),
    "empty rows and cells": lines(",{t},{p},,\n,,,,"),
    "bom and crlf": "\ufeff" + lines("{t},{p}").replace("\n", "\r\n"),
    "old mac lines": lines("{t},{p}").replace("\n", "\r"),
    "milliseconds": lines("{ms},{p}", "time_ms,beat\n"),
    "minutes": lines("0:0{t}\t{p}"),
    "units": lines("{t} s,{p}", "time,beat\n"),
    "from zero": lines("{t}\t{z}"),
    "reversed": "".join(reversed(lines("{t}\t{p}").splitlines(keepends=True))),
    "a row twice": lines("{t}\t{p}") + "4.36\t3\n",
    "sonic visualiser": lines('{t:.9f},"{bar}.{p}"'),
    "sonic visualiser values": lines("{t:.9f},1,{bar}.{p}", "TIME,VALUE,LABEL\n"),
    "audacity": lines("{t:.6f}\t{t:.6f}\t{p}"),
    "audacity regions": lines("{t:.6f}\t{next:.6f}\t{p}\n\\\t100.0\t4000.0"),
}
WITHOUT_BARS = {
    "plain": lines("{t}"),
    "exponents": lines("{t:.18e}"),
    "decimal comma": lines("{c}"),
    "header": lines("{t}", "seconds\n"),
    "one line": ", ".join(map(str, TIMES)),
    "sonic visualiser": lines("{t:.9f},New Point"),
    "constant value": lines("{t},1"),
    "running count": lines("{t},1{i}"),
    "audacity": lines("{t:.6f}\t{t:.6f}\t"),
    "audacity, commas in labels": lines("{t:.6f}\t{t:.6f}\tkick; soft, late"),
}


@pytest.mark.parametrize("form", WITH_BARS)
def test_times_and_places(tmp_path, form):
    annotation = read(tmp_path, WITH_BARS[form])
    assert annotation.beats_s == pytest.approx(TIMES)
    assert annotation.beat_in_bar.tolist() == PLACES


@pytest.mark.parametrize("form", WITHOUT_BARS)
def test_times_alone(tmp_path, form):
    annotation = read(tmp_path, WITHOUT_BARS[form])
    assert annotation.beats_s == pytest.approx(TIMES)
    assert not annotation.beat_in_bar.any()


def test_downbeat_marks(tmp_path):
    annotation = read(tmp_path, lines("{t},{down}", "time,downbeat\n"))
    assert annotation.downbeats_s.tolist() == [1.26, 3.32]


def test_a_title_in_another_encoding(tmp_path):
    assert len(read(tmp_path, lines("{t}", "Café\n"), encoding="cp1252").beats_s) == len(TIMES)


def test_sonic_visualiser_layer(tmp_path):
    points = lines('<point frame="{frame}" label="{bar}.{p}" />')
    text = (
        '<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE sonic-visualiser>\n<sv><data>'
        f'<model id="1" sampleRate="44100" /><dataset id="0">{points}</dataset></data></sv>'
    )
    annotation = read(tmp_path, text, "song.SVL")
    assert annotation.beats_s == pytest.approx(TIMES)
    assert annotation.beat_in_bar.tolist() == PLACES
    with pytest.raises(RtcueError, match="not a whole Sonic Visualiser layer"):
        read(tmp_path, text[:-20], "song.svl")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no beat times"),
        ("la la la\nthe lyrics\n", "no beat times"),
        ("1.5\n", "only one"),
        ("0.5\n1.0\n1.5x\n2.0\n", "line 3: '1.5x' is not a time"),
        ("0.5\n1.0\nnan\n2.0\n", "line 3"),
        ("0.5\n1.0\n#VALUE!\n2.0\n", "line 3: '#VALUE!'"),
        *(
            (lines("{t},{p}", f"time,beat\n{cell},2\n"), "line 2")
            for cell in ("", "N/A", "NaN", "inf", "#DIV/0!", "0.1?", "about 0.1", "\uff10.\uff11")
        ),
        *(
            (lines("{t},{p},verse", f"time,beat,part\n{cell},2,intro\n"), "line 2")
            for cell in ("", "about 0.1")
        ),
        ("1,1\n2,2\n3,3\n4,4\n5,1\n", "one number or two"),
        (lines("{c},{p}"), "decimal point"),
        (lines("{ms}"), "in seconds"),
        (lines("{frame},{bar}.{p}"), "in seconds"),
        (lines("{t}").replace("\n", "\0"), "not plain text"),
    ],
)
def test_faults_name_the_file_and_cause(tmp_path, text, cause):
    with pytest.raises(RtcueError, match=rf"song\.csv: .*{cause}"):
        read(tmp_path, text)


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.text('0123456789.,;:|-e"\t \n\n\nx#', max_size=60))
def test_any_text_gives_rising_times_or_one_line(text):
    with tempfile.TemporaryDirectory() as folder:
        try:
            annotation = read(Path(folder), text)
        except RtcueError as error:
            assert "\n" not in str(error)
        else:
            assert np.all(np.diff(annotation.beats_s) > 0)
            assert annotation.beat_in_bar.shape == annotation.beats_s.shape


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252", "cp1251", "shift_jis"])
def test_the_encoding_changes_nothing(tmp_path, encoding):
    title = {"cp1251": "Ѓ Привет", "shift_jis": "東京"}.get(encoding, "Café Müller")
    annotation = read(tmp_path, f"{title}\r\n0,5\t1\r\n1,25\t2\r\n", encoding=encoding)
    assert annotation.beats_s.tolist() == [0.5, 1.25]
