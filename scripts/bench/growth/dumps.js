// Synthetic cores and minidumps of an x86-64 process, whose stacks are chains of frame pointers.
import { breakpad, indexed } from "./listings.js";
import { addressOf, hex, lines, list, printed, save, u32, u64 } from "./workload.js";

/** @typedef {{threads: number, depth: number, modules: number}} Shape */

const [moduleSize, stacksAt] = [2 ** 26, 0x7f00_0000_0000];
const baseOf = (/** @type {number} */ module) => 0x5000_0000_0000 + module * moduleSize;
const nameOf = (/** @type {number} */ module) => `lib${module}.so`;

/** Every frame is in a function of its own, and the modules take turns. */
function threadsOf(/** @type {Shape} */ { threads, depth, modules }) {
  const pc = (/** @type {number} */ frame) => baseOf(frame % modules) + addressOf(Math.floor(frame / modules)) + 4;
  return list(threads, (thread) => {
    const sp = stacksAt + thread * 32 * depth;
    const frames = list(depth - 1, (i) => [sp + 16 * (i + 1), pc(thread * depth + i + 1)]);
    return { id: thread + 1, pc: pc(thread * depth), sp, stack: u64([...frames.flat(), 0, 0]) };
  });
}

/** Gathers the parts of a file that follow its headers. */
function body(/** @type {number} */ end) {
  /** @type {Buffer[]} */
  const parts = [];
  const put = (/** @type {Buffer} */ part) => {
    parts.push(part);
    end += part.length;
    return { size: part.length, offset: end - part.length };
  };
  return { parts, put };
}

function core(/** @type {Shape} */ shape) {
  const threads = threadsOf(shape);
  const count = 1 + shape.modules + threads.length;
  const { parts, put } = body(64 + 56 * count);
  const note = (/** @type {number} */ kind, /** @type {Buffer} */ content) =>
    Buffer.concat([
      u32([5, content.length, kind]),
      Buffer.from("CORE\0\0\0\0"),
      content,
      Buffer.alloc(-content.length & 3),
    ]);
  // These are the words of an elf_prstatus that hold the signal, the thread's id, rbp, rip and rsp.
  const statuses = threads.map(({ id, pc, sp }) =>
    note(1, u64(Object.assign(Array(42).fill(0), { 1: 11 * 2 ** 32, 4: id, 18: sp, 30: pc, 33: sp }))),
  );
  const mappings = list(shape.modules, (i) => [baseOf(i), baseOf(i + 1), 0]).flat();
  const paths = Buffer.from(list(shape.modules, (i) => `/lib/${nameOf(i)}\0`).join(""));
  const files = note(0x46494c45, Buffer.concat([u64([shape.modules, 4096]), u64(mappings), paths]));
  const segment = (/** @type {number[]} */ kindAndFlags, address = 0, { size, offset } = { size: 0, offset: 0 }) =>
    Buffer.concat([u32(kindAndFlags), u64([offset, address, 0, size, size || moduleSize, 0])]);
  const segments = [
    segment([4, 0], 0, put(Buffer.concat([...statuses, files]))),
    ...list(shape.modules, (i) => segment([1, 5], baseOf(i))),
    ...threads.map(({ sp, stack }) => segment([1, 6], sp, put(stack))),
  ];
  const header = u32([0x464c457f, 0x010102, 0, 0, 4 | (62 << 16), 1, 0, 0, 64, 0, 0, 0, 0, 64 | (56 << 16), count, 0]);
  return Buffer.concat([header, ...segments, ...parts]);
}

function minidump(/** @type {Shape} */ shape) {
  const { parts, put } = body(32 + 3 * 12);
  const located = (/** @type {Buffer[]} */ pieces) => u32(Object.values(put(Buffer.concat(pieces))));
  const threads = threadsOf(shape).map(({ id, pc, sp, stack }) => {
    // These are the words of a CONTEXT that hold its flags, rsp, rbp and rip.
    const context = u64(Object.assign(Array(154).fill(0), { 6: 0x10000b, 19: sp, 20: sp, 31: pc }));
    return Buffer.concat([u32([id, 0, 0, 0, 0, 0]), u64([sp]), located([stack]), located([context])]);
  });
  const modules = list(shape.modules, (i) => {
    const name = Buffer.from(`/lib/${nameOf(i)}`, "utf16le");
    const { offset } = put(Buffer.concat([u32([name.length]), name]));
    return Buffer.concat([u64([baseOf(i)]), u32([moduleSize, 0, 0, offset]), Buffer.alloc(84)]);
  });
  const [amd64, linux] = [9, 0x8201];
  const directory = [
    [u32([7]), located([u32([amd64, 0, 0, 0, 0, linux]), Buffer.alloc(32)])],
    [u32([3]), located([u32([threads.length]), ...threads])],
    [u32([4]), located([u32([modules.length]), ...modules])],
  ];
  return Buffer.concat([Buffer.from("MDMP"), u32([0xa793, 3, 32, 0, 0, 0, 0]), ...directory.flat(), ...parts]);
}

/** Writes the symbols and unwind rules of the first module. */
function symbols(/** @type {number} */ count, /** @type {string} */ dir) {
  const rule = ".cfa: $rbp 16 + .ra: .cfa -8 + ^ $rbp: .cfa -16 + ^";
  const rules = lines(count, (i) => `STACK CFI INIT ${hex(addressOf(i))} 30 ${rule}`);
  return save(dir, `${nameOf(0)}.sym`, breakpad(count, nameOf(0)) + rules);
}

/**
 * @param {string} name
 * @param {(shape: Shape) => Buffer} write
 * @param {(path: string) => string} [convert] makes another file of the symbols
 * @returns {import("./workload.js").Workload}
 */
const manyThreads = (name, write, convert = String) => ({
  name,
  count: 1000,
  unit: "threads",
  make(threads, dir) {
    const dump = save(dir, "dump", write({ threads, depth: 10, modules: 1 }));
    return printed([dump, convert(symbols(10 * threads, dir))], 10 * threads);
  },
});

/** @type {import("./workload.js").Workload[]} */
export const dumps = [
  ...Object.entries({ core, minidump }).flatMap(([kind, write]) => [
    manyThreads(`${kind}, many threads`, write),
    {
      name: `${kind}, one deep stack`,
      count: 6000,
      unit: "frames",
      make: (/** @type {number} */ depth, /** @type {string} */ dir) =>
        printed([save(dir, "dump", write({ threads: 1, depth, modules: 1 })), symbols(depth, dir)], depth),
    },
    {
      name: `${kind}, many modules`,
      count: 4000,
      unit: "modules",
      make: (/** @type {number} */ modules, /** @type {string} */ dir) =>
        printed([save(dir, "dump", write({ threads: 1, depth: modules, modules }))], modules, /\(lib\d+\.so\+/g),
    },
  ]),
  manyThreads("minidump, unwound from a symbol index", minidump, indexed),
];
