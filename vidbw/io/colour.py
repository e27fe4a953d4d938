"""The ffmpeg filters that turn a video's stored samples into RGB as an ordinary screen shows it."""

import re

from vidbw.io.probe import Facts

_HLG, _PQ = "arib-std-b67", "smpte2084"
_WHITE_NITS = 203  # Paper white in HDR, by ITU-R BT.2408.
_PEAK = 1000 / _WHITE_NITS
_KNEE = 0.5
"""Light below this share of paper white is kept. The rest is rolled off to fit."""


def has_alpha(facts: Facts) -> bool:
    layouts = r"yuva|gbrap|ya\d|pal8|rgba|bgra|argb|abgr|ayuv|vuya"
    return bool(facts.has_side_alpha or facts.alpha_stream or re.match(layouts, facts.pixel_format))


def to_rgb(facts: Facts) -> list[str]:
    filters = []
    is_phone_hdr = (facts.transfer, facts.primaries, facts.levels) == (_HLG, "bt2020", "tv")
    if is_phone_hdr and facts.pixel_format.startswith("yuv"):
        filters += _hlg_by_table()
    elif facts.transfer in (_HLG, _PQ):
        filters += _tone_mapping(facts)
    elif facts.matrix == "unknown" and max(facts.size) >= 1280 and "yuv4" in facts.pixel_format:
        filters.append("setparams=colorspace=bt709")  # As players assume of high definition.
    if facts.pixel_format == "yuv420p10le" and facts.transfer != _PQ:
        filters += ["scale", "format=yuv420p"]  # ffmpeg's fast way to RGB starts from 8 bits.
    layout = "rgba" if has_alpha(facts) else "rgb24"
    return [*filters, f"scale={facts.size[0]}:{facts.size[1]}", f"format={layout}"]


def _tone_mapping(facts: Facts) -> list[str]:
    assumed = ":pin=bt2020" * (facts.primaries == "unknown")
    assumed += ":min=bt2020nc" * (facts.matrix == "unknown")
    return [
        f"zscale=t=linear:p=bt709:npl={_WHITE_NITS}{assumed}",
        "format=gbrapf32le" if has_alpha(facts) else "format=gbrpf32le",
        f"tonemap=mobius:param={_KNEE}:peak={_PEAK}:desat=0",
        "zscale=t=bt709",
        "format=gbrap" if has_alpha(facts) else "format=gbrp",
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
