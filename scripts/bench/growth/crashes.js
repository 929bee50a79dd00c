// Synthetic crash text in each dialect: many stacks of ten frames, with a listing that names them.
import { addressOf, hex, lines, list, nmListing, printed, save } from "./workload.js";

const base = 0x5555_0000_0000;
const depth = 10;
const offsetOf = (/** @type {number} */ frame) => addressOf(frame) + 4;

/**
 * @param {(number: number, offset: number) => string} spell
 * @param {(thread: number) => string} [heading]
 * @returns {(count: number) => string}
 */
const stacks =
  (spell, heading = (thread) => `Thread ${thread}:`) =>
  (count) =>
    lines(count, (i) => `${i % depth === 0 ? `\n${heading(i / depth + 1)}\n` : ""}${spell(i % depth, offsetOf(i))}`);

const at = (/** @type {number} */ offset) => `0x${hex(base + offset, 16)}`;
const memoryMap = `\n${hex(base)}-${hex(base + 2 ** 28)} r-xp 00000000 08:01 1 /bin/work\n`;

/** For a dialect that does not say where the program was loaded. @type {typeof stacks} */
const mapped = (spell, heading) => (count) => stacks(spell, heading)(count) + memoryMap;

const uuid = "0123456789abcdef0123456789abcdef";
const apple = stacks((number, offset) => `${number}   work  \t0x${hex(base + offset, 16)} 0x${hex(base)} + ${offset}`);

/** @param {number} count */
function ips(count) {
  const frames = (/** @type {number} */ thread) =>
    list(depth, (i) => ({ imageOffset: offsetOf(depth * thread + i), imageIndex: 0 }));
  const threads = list(count / depth, (id) => ({ id, frames: frames(id) }));
  const usedImages = [{ base, size: 2 ** 28, uuid, name: "work" }];
  return `{"bug_type":"309"}\n${JSON.stringify({ procName: "work", threads, usedImages })}`;
}

/** @type {Record<string, (count: number) => string>} */
const dialects = {
  "glibc backtraces": stacks((_, offset) => `./work(+0x${hex(offset)})[0x${hex(base + offset)}]`),
  "sanitizer report": stacks(
    (number, offset) => `    #${number} 0x${hex(base + offset)}  (/bin/work+0x${hex(offset)})`,
  ),
  "Android tombstone": stacks((number, offset) => `      #0${number} pc ${hex(offset, 16)}  /system/bin/work`),
  "Apple crash report": (count) =>
    `${apple(count)}\nBinary Images:\n0x${hex(base)} - 0x${hex(base + 2 ** 28)} work arm64  <${uuid}> /bin/work\n`,
  "Apple .ips": ips,
  gdb: mapped(
    (number, offset) => `#${number}  ${at(offset)} in ?? ()`,
    (thread) => `Thread ${thread} (Thread 0x7f00 (LWP ${thread}) "work"):`,
  ),
  lldb: mapped(
    (number, offset) => `    frame #${number}: ${at(offset)} work\`___lldb_unnamed_symbol${offset} + 4`,
    (thread) => `  thread #${thread}, name = 'work'`,
  ),
  valgrind: mapped(
    (number, offset) => `==1==    ${number ? "by" : "at"} ${at(offset)}: ??? (in /bin/work)`,
    () => "==1== Invalid read of size 4",
  ),
  "eu-stack": mapped(
    (number, offset) => `#${number}  ${at(offset)} - work`,
    (thread) => `TID ${thread}:`,
  ),
  coredumpctl: stacks(
    (number, offset) => `    #${number}  ${at(offset)} n/a (work + 0x${hex(offset)})`,
    (thread) => `    Stack trace of thread ${thread}:`,
  ),
  glog: mapped((_, offset) => `    @ ${at(offset)} (unknown)`),
  Boost: mapped((number, offset) => ` ${number}# ${at(offset)} in /bin/work`),
  "Rust backtraces": mapped(
    (number, offset) => `   ${number}: ${at(offset)} - <unknown>`,
    () => "stack backtrace:",
  ),
  "Go panic": stacks(
    (_, offset) => `main.work${offset}(0x1)\n\t./main.go:${offset} +0x4`,
    (thread) => `goroutine ${thread} [running]:`,
  ),
  HotSpot: stacks(
    (_, offset) => `C  [work+0x${hex(offset)}]`,
    () => "Native frames: (J=compiled Java code, C=native code)",
  ),
  "kernel oops": stacks(
    (_, offset) => `[  214.732018]  work${(offset - offsetOf(0)) / 48}+0x4/0x30 [work]`,
    () => "[  214.731759] Call Trace:",
  ),
  "ESP-IDF panics": (count) =>
    lines(
      count / depth,
      (stack) => `Backtrace: ${list(depth, (i) => `0x${hex(offsetOf(depth * stack + i), 8)}:0x20001f40`).join(" ")}\n`,
    ),
  "log of many crashes": (count) =>
    lines(count / depth, (pid) => {
      const start = base + pid * 2 ** 28;
      const frames = lines(depth, (i) => `    @ 0x${hex(start + offsetOf(depth * pid + i))} (unknown)`);
      const heading = `*** SIGSEGV (@0x8) received by PID ${pid + 1} (TID 0x1) from PID 8; stack trace: ***`;
      return `${heading}\n${frames}${hex(start)}-${hex(start + 2 ** 28)} r-xp 00000000 08:01 1 /bin/work`;
    }),
  "crash report with many images": (count) => {
    const image = (/** @type {number} */ start, /** @type {string} */ name) =>
      `0x${hex(start)} - 0x${hex(start + 2 ** 24 - 1)} ${name} arm64  <${uuid}> /lib/${name}`;
    const others = lines(count / 2, (i) => image(base + (i + 1) * 2 ** 24, `other${i}`));
    return `${apple(count)}\nBinary Images:\n${others}${image(base, "work")}\n`;
  },
  "list of addresses": (count) => lines(count, (i) => `0x${hex(offsetOf(i))}`),
};

/** @type {import("./workload.js").Workload[]} */
export const crashes = Object.entries(dialects).map(([name, write]) => ({
  name,
  count: 10_000,
  unit: "frames",
  make: (count, dir) => printed([save(dir, "crash.txt", write(count)), save(dir, "work.nm", nmListing(count))], count),
}));
