from pathlib import Path

import pytest
from hypothesis import settings

import vidbw
from vidbw import networks
from vidbw.io.sources import open_source
from vidbw.io.stills import read_still

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

SAMPLES = Path(__file__).parents[1] / "samples"


@pytest.fixture(scope="session")
def astronaut():
    return read_still(SAMPLES / "astronaut.jpg")


@pytest.fixture(scope="session")
def walkers():
    """The first frames of the sample clip."""
    return [frame.pixels for frame in open_source(SAMPLES / "pets.mp4").frames(0, 24)]


@pytest.fixture(scope="session")
def tracked_pets():
    """The first 50 frames of the sample clip, tracked from its outline."""
    source = open_source(SAMPLES / "pets.mp4")
    outlines = vidbw.read_outlines(SAMPLES / "pets-outline.png", source, [0])
    return list(vidbw.track(list(source.frames(0, 50)), outlines))


@pytest.fixture(scope="session")
def weights():
    """The real networks, downloaded if need be."""
    try:
        networks.fetch(networks.NETWORKS)
    except networks.NetworkUnavailable as error:
        pytest.skip(str(error).splitlines()[0])
