// From a core dump to every thread's stack: natively and in the page, beside gdb and eu-stack.
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { measureCommand, printTable, sideBySide } from "../lib/measure.js";
import { cacheDir, findProgram, root } from "../lib/paths.js";
import { measurePage } from "./measure-page.js";
import { debianFile } from "./workloads.js";

/** 32 threads wait at different depths of the interpreter. The argument is how much unused memory to map. */
const script = `
import _thread, mmap, os, sys, time
def descend(depth):
    return sorted([depth - 1], key=descend) if depth else time.sleep(60)
_thread.stack_size(1 << 20)
for depth in range(32):
    _thread.start_new_thread(descend, (depth % 8,))
NO_RESERVE = 0x4000
unused = mmap.mmap(-1, int(sys.argv[1]), flags=mmap.MAP_PRIVATE | NO_RESERVE)
unused[0] = 1
time.sleep(2)
os.abort()
`;

/**
 * Returns the path of the core that the kernel writes into an empty folder.
 * @param {string} python
 * @param {string} folder
 * @param {number} bytes
 */
function crash(python, folder, bytes) {
  const command = ["-c", 'ulimit -c unlimited; exec "$@"', "sh", python, "-S", "-c", script, String(bytes)];
  const { stderr } = spawnSync("sh", command, { cwd: folder, env: { PYTHONHOME: "/usr" } });
  const [core] = readdirSync(folder);
  if (!core)
    throw new Error(`No core was written. This needs python3.11, and "core" as kernel.core_pattern.\n${stderr}`);
  return join(folder, core);
}

export default async function () {
  const [gdb, euStack] = [findProgram("gdb", "gdb-multiarch"), findProgram("eu-stack")];
  if (!gdb || !euStack) throw new Error("The peers are gdb and eu-stack: apt-get install gdb elfutils");
  const [python, symdrop, output] = [
    debianFile("py"),
    join(cacheDir("bench"), "symdrop"),
    join(cacheDir("bench"), "stacks.txt"),
  ];
  execFileSync("go", ["build", "-o", symdrop, "./cmd/symdrop"], { cwd: root, stdio: "inherit" });
  const libc = realpathSync(
    /\S+libc\.so\.6(?= \()/.exec(execFileSync("ldd", [python], { encoding: "utf8" }))?.[0] ?? "",
  );
  // The others find libc's debug file by themselves, so the page is given it too.
  const [, first, rest] =
    /Build ID: (\w\w)(\w+)/.exec(execFileSync("readelf", ["-n", libc], { encoding: "utf8" })) ?? [];
  const debugFiles = [`/usr/lib/debug/.build-id/${first}/${rest}.debug`].filter((path) =>
    statSync(path, { throwIfNoEntry: false }),
  );

  /** @param {string[]} command */
  const printing = (command) => async () => {
    const cost = await measureCommand(command, { stdout: output });
    if (!readFileSync(output, "utf8").includes("list_sort_impl")) throw new Error(`${command[0]} printed no stacks`);
    return cost;
  };
  const rows = [["core", "symdrop", "page (above idle)", "gdb", "eu-stack", "native (0.25x)", "page (1x)"]];
  for (const bytes of [4096, 1e10]) {
    const folder = mkdtempSync(join(cacheDir("bench"), "core-"));
    try {
      const core = crash(python, folder, bytes);
      const costs = await sideBySide([
        printing([symdrop, core, python]),
        async () => {
          const { seconds, megabytes, idleMegabytes, text } = await measurePage([core, python, libc, ...debugFiles]);
          if (!text.includes("os_abort_impl")) throw new Error(`The page shows no stacks:\n${text.slice(0, 500)}`);
          return { seconds, megabytes: megabytes - idleMegabytes };
        },
        printing([gdb, "-nx", "-batch", "-ex", "thread apply all bt", python, core]),
        printing([euStack, "--inlines", "--source", "-n", "0", `--core=${core}`, `--executable=${python}`]),
      ]);
      rows.push([
        `${(statSync(core).size / 1e6).toFixed(0)} MB`,
        ...costs.map(({ seconds, megabytes }) => `${seconds.toFixed(2)} s, ${megabytes.toFixed(0)} MB`),
        ...costs.slice(0, 2).map(({ seconds }) => `${(seconds / (costs[2]?.seconds ?? Number.NaN)).toFixed(2)}x`),
      ]);
    } finally {
      rmSync(folder, { recursive: true });
    }
  }
  printTable(rows);
}
