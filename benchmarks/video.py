"""The benchmark video: the clips at 1080p30, joined, as H.264 at 30 Mbit/s with a key frame each second."""

import itertools
from fractions import Fraction

import av

from benchmarks.common import rows_of
from fiftyone_mwd.files import cache_folder, written_whole

RATE = 30


def benchmark_video(data, seconds):
    """Made once, and kept in the cache folder."""
    folder = cache_folder() / "benchmarks"
    joined, looped = folder / "joined.mp4", folder / f"{seconds}s" / "video.mp4"
    if not joined.exists():
        with written_whole(joined) as draft:
            clips = (row["path"] for row in rows_of(data / "clips") if row["path"].stem != "dolphin_fading")
            encode((frame for clip in clips for frame in av.open(str(clip)).decode(video=0)), draft)
    if not looped.exists():
        with written_whole(looped) as draft:
            assemble(itertools.islice(itertools.cycle(seconds_in(joined)), seconds), joined, draft)
    return looped


def encode(frames, target):
    options = {"preset": "veryfast", "bf": "0", "g": str(RATE), "keyint_min": str(RATE), "sc_threshold": "0"}
    options |= {
        "maxrate": "30M",
        "bufsize": "30M",
    }  # or the easy clips would push the rate of the others far above it
    with av.open(str(target), "w") as output:
        stream = output.add_stream("libx264", RATE, options=options)
        stream.width, stream.height, stream.bit_rate = 1920, 1080, 30_000_000
        for index, frame in enumerate(frames):
            scaled = frame.reformat(1920, 1080, "yuv420p", dst_color_range="MPEG")
            scaled.pts, scaled.time_base, scaled.pict_type = index, Fraction(1, RATE), 0
            output.mux(stream.encode(scaled))
        output.mux(stream.encode(None))


def seconds_in(video):
    """The packets of each whole second, which decode without any other."""
    with av.open(str(video)) as source:
        packets = [bytes(packet) for packet in source.demux(video=0) if packet.size]
    return [packets[start : start + RATE] for start in range(0, len(packets) - RATE + 1, RATE)]


def assemble(seconds, like, target):
    with av.open(str(like)) as template, av.open(str(target), "w") as output:
        stream = output.add_stream_from_template(template.streams.video[0])
        for index, data in enumerate(itertools.chain.from_iterable(seconds)):
            packet = av.Packet(data)
            packet.stream, packet.time_base, packet.is_keyframe = stream, Fraction(1, RATE), index % RATE == 0
            packet.pts, packet.dts, packet.duration = index, index, 1
            output.mux(packet)
