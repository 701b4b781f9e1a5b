"""Installs a program from conda-forge into a folder, without conda: python scripts/conda_forge.py FOLDER SPEC"""

import asyncio
import sys

import rattler


async def install(folder: str, spec: str) -> None:
    records = await rattler.solve(["conda-forge"], [spec], virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, folder, show_progress=False)


if __name__ == "__main__":
    asyncio.run(install(*sys.argv[1:]))
