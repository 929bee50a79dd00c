import {
  type Columns,
  type Crash,
  GUESSED,
  type Module,
  type Profile,
  type Status,
  type Thread,
  UNKNOWN,
} from "./profile.ts";
import { Sections } from "./sections.ts";

/** Reads what `report.Encode` wrote. The profile keeps `data` and views it in place. */
export function decodeProfile(data: Uint8Array): Profile {
  const bytes = data.byteOffset % 8 === 0 ? data : new Uint8Array(data);
  const sections = new Sections(bytes);
  const about = (name: string) => sections.texts(`about.${name}`)[0];
  const factValues = sections.texts("fact.value");
  const units = sections.texts("metric.unit");
  const weights: Float64Array[] = [];
  const modules = readModules(sections);
  const text = about("text");
  return {
    bytes,
    name: about("name"),
    format: about("format"),
    facts: sections.texts("fact.name").map((name, row) => ({ name, value: factValues[row] })),
    warnings: sections.texts("warning.text"),
    text,
    crash: text ? readCrash(sections) : undefined,
    savedView: about("view"),
    interval: sections.floats("about.interval")[0],
    string: sections.lazyTexts("string.text"),
    modules,
    funcs: readFuncs(sections, modules),
    sites: columns(sections, "site", ["func", "file", "line", "outer"]),
    frames: {
      ...columns(sections, "frame", ["site", "label", "module"], ["found"]),
      address: sections.addresses("frame.address"),
      resolved: sections.addresses("frame.resolved"),
      funcStart: sections.addresses("frame.funcStart"),
      funcSize: sections.addresses("frame.funcSize"),
    },
    stacks: columns(sections, "stack", ["parent", "frame"]),
    threads: readThreads(sections),
    metrics: sections.texts("metric.name").map((name, row) => ({ name, unit: units[row] })),
    defaultMetric: sections.ints("about.defaultMetric")[0],
    samples: { ...columns(sections, "sample", ["stack", "thread"]), time: sections.floats("sample.time") },
    weights: (metric) => (weights[metric] ??= sections.counts(`sample.weight${metric}`)),
    markers: {
      ...columns(sections, "marker", ["thread", "name"]),
      start: sections.floats("marker.start"),
      end: sections.floats("marker.end"),
    },
  };
}

/** `optional` names the columns that older reports lack. */
function columns<Name extends string>(sections: Sections, table: string, names: Name[], optional: Name[] = []) {
  for (const name of optional) sections.optional(`${table}.${name}`);
  const entries = [...names, ...optional].map((name) => [name, sections.ints(`${table}.${name}`)]);
  return Object.fromEntries(entries) as Columns<Name>;
}

function readCrash(sections: Sections): Crash {
  const texts = (name: string) => sections.texts(sections.optional(name));
  const first = (name: string) => texts(`crash.${name}`)[0] ?? "";
  const { crashed, hasAddress } = columns(sections, "crash", [], ["crashed", "hasAddress"]);
  const saved = columns(sections, "variable", [], ["sample", "depth", "call", "argument"]);
  const [name, type, value] = ["name", "type", "value"].map((column) => texts(`variable.${column}`));
  const { kind, found } = columns(sections, "frame", ["kind"], ["found"]);
  // The frame that stands for others has no address, and keeps their count in its place.
  const counts = sections.counts("frame.address");
  return {
    reason: first("reason"),
    explanation: first("explanation"),
    address: hasAddress[0] ? first("address") : "",
    crashed: crashed[0] ?? 0,
    // A column of texts starts with their lengths, and a dump's text is empty.
    isDump: sections.ints(sections.optional("crash.text"))[0] === 0,
    leftOut: (frame) => (kind[frame] === 0 && found[frame] !== 0 ? counts[frame] : 0),
    withoutRules: texts("withoutRules.module"),
    hasSavedVariables: name.length > 0,
    savedVariables: (sample, depth) =>
      [...name.keys()]
        .filter((row) => saved.sample[row] === sample && saved.depth[row] === depth)
        .map((row) => ({
          call: saved.call[row],
          name: name[row],
          type: type[row],
          value: value[row],
          argument: saved.argument[row] !== 0,
        })),
  };
}

function readFuncs(sections: Sections, modules: Module[]): Profile["funcs"] {
  const hasMarks = sections.has("func.also");
  const funcs = columns(sections, "func", ["module", "name", "linkage", "file", "flags"], ["also"]);
  if (hasMarks) return funcs;
  // In a report from before functions had marks, only a module's status tells of a guess.
  const flags = funcs.flags.map((bits, func) =>
    modules[funcs.module[func]].status === "guessed" && !(bits & UNKNOWN) ? bits | GUESSED : bits,
  );
  return { ...funcs, flags };
}

function readThreads(sections: Sections): Thread[] {
  const process = sections.texts("thread.process");
  const pid = sections.counts("thread.pid");
  const tid = sections.counts("thread.tid");
  return sections
    .texts("thread.name")
    .map((name, row) => ({ name, process: process[row], pid: pid[row], tid: tid[row] }));
}

function readModules(sections: Sections): Module[] {
  const names = ["path", "arch", "codeID", "debugID", "start", "end", "group", "status", "hint", "fetch"];
  const [path, arch, codeID, debugID, start, end, group, status, hint, fetch] = names.map((name) =>
    sections.texts(`module.${name}`),
  );
  const samples = sections.counts("module.samples");
  const unnamed = sections.counts("module.unnamed");
  const needsDebugFile = sections.ints(sections.optional("module.needsDebugFile"));
  const modules = sections.texts("module.name").map(
    (name, row): Module => ({
      name,
      path: path[row],
      arch: arch[row],
      id: [codeID[row], debugID[row]].find((id) => /[^0]/.test(id)) ?? "",
      start: start[row],
      end: end[row],
      group: group[row],
      status: (status[row] || "matched") as Status,
      files: [],
      rejected: [],
      samples: samples[row],
      unnamed: unnamed[row],
      needsDebugFile: needsDebugFile[row] !== 0,
      hint: hint[row],
      notes: [],
      fetch: fetch[row],
    }),
  );
  const [list, text, id] = ["list", "text", "id"].map((name) => sections.texts(`item.${name}`));
  sections.ints("item.module").forEach((module, row) => {
    if (list[row] === "file") modules[module].files.push(text[row]);
    if (list[row] === "note") modules[module].notes.push(text[row]);
    if (list[row] === "rejected") modules[module].rejected.push({ file: text[row], id: id[row] });
  });
  return modules;
}
