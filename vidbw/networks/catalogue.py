"""The networks that vidbw uses, each pinned to one published file."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Network:
    """A file of weights on the model hub."""

    name: str
    repository: str
    revision: str
    sha256: str
    size: int
    """In bytes."""
    licence: str
    use: str

    @property
    def megabytes(self) -> int:
        return round(self.size / 1e6)


SAM = Network(
    name="sam2.1-hiera-tiny",
    repository="facebook/sam2.1-hiera-tiny",
    revision="de431c4043854a71d8101e17995dfe596bf101a5",
    sha256="48c14467e5cf9e51870511feb72c89688e82dd74523142c0538b663e193ac2a7",
    size=155_908_064,
    licence="Apache-2.0",
    use="outlines a subject",
)
DINO = Network(
    name="dinov2-small",
    repository="facebook/dinov2-small",
    revision="ed25f3a31f01632728cabb09d1542f84ab7b0056",
    sha256="ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
    size=88_249_960,
    licence="Apache-2.0",
    use="tells a subject from its background",
)
DETR = Network(
    name="detr-resnet-50",
    repository="facebook/detr-resnet-50",
    revision="1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b",
    sha256="830f5e2eeaada8c8c8281779dcc8ab12833972eb8514ed0a35be6c1d4420ad81",
    size=166_587_896,
    licence="Apache-2.0",
    use="finds people, animals and vehicles",
)
NETWORKS = {network.name: network for network in (SAM, DINO, DETR)}
