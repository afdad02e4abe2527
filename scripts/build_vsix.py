"""Packs the VS Code extension as dist/pillion.vsix, to hand to others. It starts the `pillion` on their PATH."""

from pathlib import Path

from pillion.server.setup import vsix

TARGET = Path(__file__).resolve().parent.parent / "dist" / "pillion.vsix"

if __name__ == "__main__":
    TARGET.parent.mkdir(exist_ok=True)
    TARGET.write_bytes(vsix.packed(vsix.extension_files()))
    print(TARGET)
