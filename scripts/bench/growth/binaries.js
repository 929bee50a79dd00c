// Synthetic programs in each binary format: copies of one compiled unit, linked together.
import { execFileSync } from "node:child_process";
import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { lines, list, lookup, save, symdrop } from "./workload.js";

/** @typedef {import("./workload.js").Workload} Workload */

const perUnit = 500;
const source = `static inline __attribute__((always_inline)) int inner(volatile int *p, int k) { return *p * k; }
${lines(perUnit, (i) => `static __attribute__((used)) int work${i}(volatile int *p) {\n  return inner(p, ${i + 2}) + *p;\n}`)}`;

/**
 * @param {string} dir
 * @param {string} command words between spaces
 * @param {string[]} [more]
 */
function run(dir, command, more = [], env = process.env) {
  const [program = "", ...args] = command.split(" ");
  execFileSync(program, [...args, ...more], { cwd: dir, stdio: "pipe", env });
}

/** Asks for the start of every other function that the file lists. */
function lookUpListed(/** @type {string} */ path, /** @type {number} */ count) {
  const listed = execFileSync(symdrop, ["--dump-syms", "--no-system", path], { encoding: "utf8", maxBuffer: 2 ** 28 });
  const starts = Array.from(listed.matchAll(/^(0x\w+) (main\.)?work\d/gm), ([, start]) => Number(start));
  if (starts.length !== count) throw new Error(`${path} lists ${starts.length} of its ${count} functions`);
  return lookup(
    path,
    starts.filter((_, i) => i % 2 === 0),
  );
}

/**
 * @param {string} name
 * @param {{compile: string, link: string, afterwards?: string, file: string}} recipe
 * @returns {Workload}
 */
function linked(name, { compile, link, afterwards, file }) {
  return {
    name,
    count: 20 * perUnit,
    unit: "functions",
    tools: [compile, link, afterwards ?? link].map((command) => command.split(" ")[0] ?? ""),
    make(count, dir) {
      run(dir, `${compile} -O1 -c -o unit.o`, [save(dir, "unit.c", source)]);
      const units = list(count / perUnit, (i) => `unit${i}.o`);
      for (const unit of units) copyFileSync(join(dir, "unit.o"), join(dir, unit));
      run(dir, link, units);
      if (afterwards) run(dir, afterwards);
      return lookUpListed(join(dir, file), count);
    },
  };
}

/** The functions are in assembly, which builds many times faster than Go. */
function strippedGo(/** @type {number} */ count, /** @type {string} */ dir) {
  save(dir, "go.mod", "module example.com/work\ngo 1.20\n");
  save(dir, "main.go", "package main\nfunc all()\nfunc main() { all() }\n");
  const functions = lines(count, (i) => `TEXT ·work${i}(SB),4,$0\nMOVL $${i}, AX\nRET`);
  save(dir, "work.s", `${functions}TEXT ·all(SB),$8\n${lines(count, (i) => `CALL ·work${i}(SB)`)}RET\n`);
  run(dir, "go build -buildvcs=false -ldflags=-s -o work", [], { ...process.env, GOOS: "linux", GOARCH: "amd64" });
  return lookUpListed(join(dir, "work"), count);
}

const elf = { compile: "clang --target=x86_64-linux -fPIC -g", link: "ld.lld -shared -o work", file: "work" };
const machO = {
  compile: "clang --target=arm64-apple-macos11 -g",
  link: "lld -flavor darwin -arch arm64 -platform_version macos 11.0 11.0 -dylib -o work",
  file: "work",
};

/** @type {Workload[]} */
export const binaries = [
  linked("ELF, symbols only", { ...elf, link: `${elf.link} --strip-debug` }),
  linked("ELF, clang's DWARF", elf),
  linked("ELF, GCC's DWARF, zlib", {
    ...elf,
    compile: "gcc -fPIC -g",
    link: `${elf.link} --compress-debug-sections=zlib`,
  }),
  linked("Mach-O, symbols only", machO),
  linked("Mach-O, dSYM", { ...machO, afterwards: "dsymutil work", file: "work.dSYM/Contents/Resources/DWARF/work" }),
  linked("PE, MinGW's DWARF", {
    compile: "x86_64-w64-mingw32-gcc -g",
    link: "x86_64-w64-mingw32-gcc -shared -o work.dll",
    file: "work.dll",
  }),
  linked("PDB", {
    compile: "clang --target=x86_64-pc-windows-msvc -g -gcodeview",
    link: "lld-link /debug /dll /noentry /nodefaultlib /out:work.dll",
    file: "work.pdb",
  }),
  linked("WebAssembly, DWARF", {
    compile: "clang --target=wasm32 -g",
    link: "wasm-ld --no-entry --no-gc-sections -o work.wasm",
    file: "work.wasm",
  }),
  { name: "stripped Go program", count: 10_000, unit: "functions", make: strippedGo },
];
