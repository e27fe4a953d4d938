"""Just enough Matroska to send raw frames down a pipe with their times (RFC 9559)."""

from vidbw.frames import Size


def header(size: Size, fourcc: bytes, fps: float) -> bytes:
    """Return the start of a stream of one raw video track, timed in microseconds."""
    video = _number("b0", size.width) + _number("ba", size.height) + _element("2eb524", fourcc)
    track = (
        _number("d7", 1)  # TrackNumber
        + _number("83", 1)  # TrackType: video
        + _element("86", b"V_UNCOMPRESSED")
        + _number("23e383", round(1e9 / fps))  # DefaultDuration
        + _element("e0", video)
    )
    return (
        _element("1a45dfa3", _element("4282", b"matroska"))
        + bytes.fromhex("18538067 01ffffffffffffff")  # Segment
        + _element("1549a966", _number("2ad7b1", 1000))  # Info, TimestampScale
        + _element("1654ae6b", _element("ae", track))
    )


def frame_header(seconds: float, duration: float, length: int) -> bytes:
    """Return the start of a cluster for one frame, whose `length` bytes come next."""
    block = _element("a1", bytes.fromhex("81 0000 00"), length)  # Track 1, no delay, no lacing.
    group = _element("a0", _number("9b", round(duration * 1e6)) + block, length)  # BlockDuration
    return _element("1f43b675", _number("e7", round(seconds * 1e6)) + group, length)


def _element(name: str, content: bytes, to_come: int = 0) -> bytes:
    return bytes.fromhex(name) + b"\x01" + (len(content) + to_come).to_bytes(7) + content


def _number(name: str, value: int) -> bytes:
    return _element(name, value.to_bytes(8))
