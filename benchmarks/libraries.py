"""Start-up, speed and memory of the Java, JavaScript and C# libraries, through their examples. Linux only.

make test-java test-js test-csharp && python benchmarks/libraries.py [NAME ...]

Each streams the tests' three hourly series, row by row and with alarms. Start-up is the whole process for one row, and
the speed is that of the other rows, with the time that the runtime takes to warm up.
"""

import shutil
import subprocess
import sys
import tempfile
from datetime import datetime, timedelta
from pathlib import Path

from harness import require, show
from measure import cost_of

RUNTIME = Path(__file__).parents[1] / "runtime"
CASES = RUNTIME.parent / "build/parity"
ROWS = 6000
SMALL_JAVA = ["-Xmx16m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]
SMALL_NODE, SMALL_DOTNET = "--max-semi-space-size=1", "DOTNET_GCgen0size=400000"


def programs(folder: Path) -> dict[str, list[object]]:
    path = f"{RUNTIME}/java/target/lib/*:{folder}"
    subprocess.run(["javac", "-cp", path, "-d", folder, RUNTIME / "java/example/Example.java"], check=True)
    java = ["--enable-native-access=ALL-UNNAMED", "-cp", path, "Example"]
    # As plain JavaScript, since reading TypeScript costs Node.js a compiler.
    esbuild = [RUNTIME / "js/node_modules/.bin/esbuild", RUNTIME / "js/example/forecast.ts", "--bundle", "--format=esm"]
    for entry in ("node", "web"):
        options = ["--packages=external", "--external:#onnxruntime-web", f"--alias:fc-edge=./dist/{entry}.js"]
        output = ["--platform=node", f"--outfile=build/{entry}.js", "--log-level=error"]
        subprocess.run([*esbuild, *options, *output], cwd=RUNTIME / "js", check=True)
    node = ["node", RUNTIME / "js/build/node.js"]
    found = {
        "Java": ["java", *java],
        f"Java, `{' '.join(SMALL_JAVA)}`": ["java", *SMALL_JAVA, *java],
        "Node.js": node,
        f"Node.js, `{SMALL_NODE}`": [node[0], SMALL_NODE, node[1]],
        "Node.js, `fc-edge/web`": ["node", RUNTIME / "js/build/web.js"],
    }
    if shutil.which("dotnet"):
        build = ["--configuration", "Release", "--disable-build-servers", "--output", folder]
        subprocess.run(["dotnet", "build", RUNTIME / "csharp/Example", *build], check=True, stdout=subprocess.DEVNULL)
        found["C#"] = ["dotnet", folder / "Example.dll"]
        found[f"C#, `{SMALL_DOTNET}`"] = ["env", SMALL_DOTNET, *found["C#"]]
    return found


def write_rows(path: Path, count: int) -> Path:
    """The tests' whole days, again and again."""
    header, *lines = (CASES / "hourly.csv").read_text().splitlines()
    values = [line.partition(",")[2] for line in lines[: len(lines) // 24 * 24]]
    rows = [f"{datetime(2024, 1, 1) + timedelta(hours=row)},{values[row % len(values)]}" for row in range(count)]
    path.write_text("\n".join([header, *rows]))
    return path


def main(names: list[str], folder: Path) -> None:
    require(CASES / "hourly.csv", RUNTIME / "java/target/lib", RUNTIME / "js/dist")
    inputs, table = [write_rows(folder / f"{count}.csv", count) for count in (1, ROWS)], []
    for name, program in programs(folder).items():
        if name.partition(",")[0] in names or not names:
            one, many = (cost_of(*program, CASES / "hourly.onnx", rows, "--stream") for rows in inputs)
            speed = ROWS / (many.seconds - one.seconds)
            table.append([name, f"{one.seconds:.1f} s", f"{many.megabytes:.0f} MB", f"{speed:,.0f}"])
    show(["Library, and settings", "Start-up", "Peak memory", "Rows a second"], table)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1:], Path(scratch))
