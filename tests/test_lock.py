"""The README's commands need no compiler: all that uv.lock installs comes as a wheel."""

import tomllib
from pathlib import Path

import pytest
from packaging import tags
from packaging.markers import Marker
from packaging.specifiers import SpecifierSet
from packaging.utils import parse_wheel_filename

ROOT = Path(__file__).parents[1]
LOCK = tomllib.loads((ROOT / "uv.lock").read_text("utf-8"))
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
MINORS = [minor for minor in range(30) if f"3.{minor}" in SpecifierSet(PROJECT["requires-python"])]


def manylinux(machine):
    versions = ["1", "2010", "2014", *(f"_2_{glibc}" for glibc in range(5, 29))]
    return [f"manylinux{version}_{machine}" for version in versions]


# sys_platform, platform_system, os_name and platform_machine; then the wheels that fit.
SYSTEMS = {
    "linux": ("linux Linux posix x86_64", manylinux("x86_64")),
    "linux-arm": ("linux Linux posix aarch64", manylinux("aarch64")),
    "windows": ("win32 Windows nt AMD64", ["win_amd64"]),
    "apple-silicon": ("darwin Darwin posix arm64", list(tags.mac_platforms((13, 0), "arm64"))),
    "macos-14": ("darwin Darwin posix arm64", list(tags.mac_platforms((14, 0), "arm64"))),
}
KERNELS = {
    "apple-silicon": "Darwin Kernel Version 22.6.0",
    "macos-14": "Darwin Kernel Version 23.6.0",
}


def installed(environment):
    """The locked packages that the project, its extras and its groups need in an environment."""
    (project,) = (package for package in LOCK["package"] if package["name"] == PROJECT["name"])
    groups = [*project["optional-dependencies"].values(), *project["dev-dependencies"].values()]
    wanted = [need for group in (project["dependencies"], *groups) for need in group]
    seen, found = [], {}
    while wanted:
        need = wanted.pop()
        if need in seen or ("marker" in need and not Marker(need["marker"]).evaluate(environment)):
            continue
        seen.append(need)
        (package,) = (
            package
            for package in LOCK["package"]
            if package["name"] == need["name"] and need.get("version") in (None, package["version"])
        )
        found[package["name"]] = package
        wanted += package.get("dependencies", [])
        for extra in need.get("extra", []):
            wanted += package["optional-dependencies"][extra]
    return found


@pytest.mark.parametrize("system", SYSTEMS)
@pytest.mark.parametrize("minor", MINORS, ids="3.{}".format)
def test_every_locked_package_has_a_wheel(minor, system):
    values, platforms = SYSTEMS[system]
    keys = "sys_platform", "platform_system", "os_name", "platform_machine"
    environment = dict(zip(keys, values.split(), strict=True)) | {
        "python_version": f"3.{minor}",
        "python_full_version": f"3.{minor}.0",
        "implementation_name": "cpython",
        "platform_python_implementation": "CPython",
        "platform_version": KERNELS.get(system, ""),
    }
    fitting = {
        *tags.cpython_tags((3, minor), [f"cp3{minor}"], platforms),
        *tags.compatible_tags((3, minor), f"cp3{minor}", platforms),
    }

    def has_wheel(package):
        names = (wheel["url"].rpartition("/")[2] for wheel in package.get("wheels", []))
        return any(parse_wheel_filename(name)[3] & fitting for name in names)

    packages = installed(environment)
    assert {"llvmlite", "pytest"} <= packages.keys()
    assert ("onnxruntime" in packages) == (minor < 15 and system != "apple-silicon")
    assert [name for name, package in packages.items() if not has_wheel(package)] == []
