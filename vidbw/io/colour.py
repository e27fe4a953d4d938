"""The ffmpeg filters that turn a video's stored samples into RGB as an ordinary screen shows it."""

from vidbw.io.probe import StreamInfo

_HLG, _PQ = "arib-std-b67", "smpte2084"
_WHITE_NITS = 203  # Paper white in HDR, by ITU-R BT.2408.
_PEAK = 1000 / _WHITE_NITS
_KNEE = 0.5
"""Light below this share of paper white is kept. The rest is rolled off to fit."""


def rgb_filters(info: StreamInfo) -> list[str]:
    """Return the filters that end in 8-bit RGB or RGBA at the stream's display size."""
    filters = []
    is_phone_hdr = (info.transfer, info.primaries, info.colour_range) == (_HLG, "bt2020", "tv")
    if is_phone_hdr and info.pixel_format.startswith("yuv"):
        filters += _hlg_by_table()
    elif info.transfer in (_HLG, _PQ):
        filters += _tone_mapping(info)
    elif info.matrix == "unknown" and max(info.size) >= 1280 and "yuv4" in info.pixel_format:
        filters.append("setparams=colorspace=bt709")  # As players assume of high definition.
    if info.pixel_format == "yuv420p10le" and info.transfer != _PQ:
        filters += ["scale", "format=yuv420p"]  # ffmpeg's fast way to RGB starts from 8 bits.
    layout = "rgba" if info.has_alpha else "rgb24"
    return [*filters, f"scale={info.size.width}:{info.size.height}", f"format={layout}"]


def _tone_mapping(info: StreamInfo) -> list[str]:
    assumed = ":pin=bt2020" * (info.primaries == "unknown")
    assumed += ":min=bt2020nc" * (info.matrix == "unknown")
    return [
        f"zscale=t=linear:p=bt709:npl={_WHITE_NITS}{assumed}",
        "format=gbrapf32le" if info.has_alpha else "format=gbrpf32le",
        f"tonemap=mobius:param={_KNEE}:peak={_PEAK}:desat=0",
        "zscale=t=bt709",
        "format=gbrap" if info.has_alpha else "format=gbrp",
    ]


def _hlg_by_table() -> list[str]:
    """Nearly `_tone_mapping`, at a small part of its cost: one look-up for each sample.

    Luma takes the same curve. That curve is almost straight for HLG, and near grey the change of
    primaries only stretches Cb and Cr, so each of those needs no more than a gain.
    """
    # The Moebius curve that leaves the diagonal smoothly at the knee and reaches 1 at the peak.
    bend = 1 / (1 - _KNEE) - 1 / (_PEAK - _KNEE)
    luma = (
        "st(0,(clipval-minval)/(maxval-minval));"
        "st(0,if(lt(ld(0),0.5),ld(0)^2/3,(exp((ld(0)-0.55991073)/0.17883277)+0.28466892)/12));"
        f"st(0,{_PEAK}*ld(0)^1.2-{_KNEE});"
        f"st(0,{_KNEE}+ld(0)/(1+{bend}*max(ld(0),0)));"
        "minval+0.5+(maxval-minval)*max(ld(0),0)^(1/2.4)"
    )
    slope = 1.12
    cb, cr = (
        f"(val-(minval+maxval)/2)*{slope * stretch}+(minval+maxval+1)/2" for stretch in (1.14, 1.77)
    )
    return [
        f"lutyuv=y='{luma}':u='{cb}':v='{cr}'",
        "setparams=colorspace=bt709:color_primaries=bt709:color_trc=bt709",
    ]
