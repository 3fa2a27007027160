"""Times `track` beside the peer and `scan` beside decoding alone, on a clip played in a loop.

    python benchmarks/video.py CLIP [--seconds S...] [--peer MODELS PYTHON]

PYTHON is the interpreter of the environment that `peer_track.py` needs. Start-up is included.
"""

import argparse
import math
import tempfile
from pathlib import Path

import av
from peer import unquantised
from timing import timed

DECODE = """
import av, sys
with av.open(sys.argv[1]) as video:
    video.streams.video[0].cctx.thread_type = "AUTO"
    for frame in video.decode(video=0):
        pass
"""


def looped(clip: Path, seconds: float, target: Path) -> Path:
    with av.open(clip) as source, av.open(target, "w") as output:
        stream = output.add_stream_from_template(source.streams.video[0])
        packets = [packet for packet in source.demux(video=0) if packet.size]
        ticks = max(p.pts + p.duration for p in packets) - min(p.pts for p in packets)
        for turn in range(math.ceil(seconds / float(ticks * packets[0].time_base))):
            for packet in packets:
                copy = av.Packet(bytes(packet))
                copy.stream, copy.time_base = stream, packet.time_base
                copy.pts, copy.dts = packet.pts + turn * ticks, packet.dts + turn * ticks
                copy.duration, copy.is_keyframe = packet.duration, packet.is_keyframe
                output.mux(copy)
    return target


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clip", type=Path)
    parser.add_argument("--seconds", type=float, nargs="+", default=[60])
    parser.add_argument("--peer", nargs=2, metavar=("MODELS", "PYTHON"))
    options = parser.parse_args()
    for seconds in options.seconds:
        with tempfile.TemporaryDirectory() as name:
            scratch = Path(name)
            video = looped(options.clip, seconds, scratch / "video.mp4")
            decoding, _ = timed("-c", DECODE, video)
            scan, megabytes = timed("-m", "whosin", "scan", video, "--library", scratch / "library")
            print(f"{seconds:g} s: scan {scan / decoding:.2f}x decoding, {megabytes:.0f} MB")
            track, megabytes = timed("-m", "whosin", "track", video, "--json")
            print(f"{seconds:g} s: track {track:.1f} s, {megabytes:.0f} MB")
            if options.peer:
                models = unquantised(Path(options.peer[0]), scratch / "peer")
                script = Path(__file__).with_name("peer_track.py")
                peer, _ = timed(script, models, video, scratch / "peer.txt", python=options.peer[1])
                print(f"{seconds:g} s: track {peer / track:.1f}x the peer ({peer:.1f} s)")


if __name__ == "__main__":
    main()
