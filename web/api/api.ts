// The API that symdrop.d.ts declares, over whichever host can read files and start workers.
import { Engine, type InputFile, type Inputs, join, noInputs, type Port } from "../engine/engine.ts";
import { annotator } from "./annotate.ts";
import { rankings } from "./rankings.ts";
import type * as Declared from "./symdrop.d.ts";

/** The viewer as a page without data, put here by the build. */
declare const REPORT_TEMPLATE: string;

export type Found<Content> = Omit<InputFile<Content>, "id" | "symbolsOnly" | "ofBase">;

export interface Walk {
  signal: AbortSignal | undefined;
  /** Tells of something in a folder that is left out. */
  warn(message: string): void;
}

export interface Host<Content> {
  compile(): Promise<WebAssembly.Module>;
  spawn(): Port<Content>;
  /** The files that a path stands for. */
  walk(path: string | URL, control: Walk): Promise<Found<Content>[]>;
  /** What the host's worker can read a blob's bytes from. */
  hold(blob: Blob): Content | Promise<Content>;
}

export function createAPI<Content>(host: Host<Content>): Pick<typeof Declared, "symbolicate" | "lookup"> {
  let compiled: Promise<WebAssembly.Module> | undefined;
  const startEngine = () => {
    // A failure, as of the network, is not kept.
    compiled ??= host.compile().catch((error) => {
      compiled = undefined;
      throw error;
    });
    return new Engine(compiled, host.spawn);
  };

  return {
    async symbolicate(files, options = {}) {
      const { gathered, unread } = await gather(host, files, options);
      const inputs = {
        files: gathered,
        settings: new Map(Object.entries(options.settings ?? {})),
        assignments: new Map(Object.entries(options.assign ?? {})),
      };
      const engine = startEngine();
      try {
        return await open(engine, inputs, unread, options);
      } catch (error) {
        await engine.release();
        throw error;
      }
    },

    async lookup(files, addresses, options = {}) {
      const query = { op: "lookup", addresses: listOf(addresses, "addresses").map(toHex), arch: options.arch } as const;
      const { gathered, unread } = await gather(host, files, options);
      const inputs = { ...noInputs, files: gathered };
      const engine = startEngine();
      try {
        const { files: reports } = await engine.ask<"files">(inputs, { op: "files" }, options);
        const problems = [...unread, ...problemsOf(reports)];
        if (!reports.some(({ kind }) => kind === "symbols"))
          throw refusal("None of the files holds symbols.", problems);
        const { results, warnings } = await engine.ask<"lookup">(inputs, query, options);
        return { results, warnings: [...problems, ...warnings] };
      } finally {
        await engine.release();
      }
    },
  };
}

/** A string is iterable too, and would be taken letter by letter. */
export function listOf<Item>(items: Iterable<Item>, what: string): Item[] {
  if (typeof items === "string" || !items?.[Symbol.iterator]) throw new TypeError(`Give the ${what} as an array.`);
  return [...items];
}

function toHex(address: string | number | bigint): string {
  if (typeof address === "number" && !Number.isSafeInteger(address)) {
    throw new RangeError(`${address} is not an exact address: give a bigint or a hex string.`);
  }
  return address.toString(16);
}

async function gather<Content>(
  host: Host<Content>,
  files: Iterable<Declared.Input>,
  options: Declared.SymbolicateOptions,
) {
  const gathered: InputFile<Content>[] = [];
  const unread: string[] = [];
  const walk: Walk = { signal: options.signal, warn: (message) => unread.push(message) };
  const add = async (inputs: Declared.Input[], use: { symbolsOnly?: boolean; ofBase?: boolean }) => {
    for (const input of inputs) {
      options.signal?.throwIfAborted();
      const isPath = typeof input === "string" || input instanceof URL;
      for (const found of isPath ? await host.walk(input, walk) : [await held(host, input)]) {
        gathered.push({ ...found, id: gathered.length, ...use });
      }
    }
  };
  await add(listOf(files, "files"), {});
  await add(listOf(options.symbols ?? [], "symbols"), { symbolsOnly: true });
  await add(listOf(options.base ?? [], "base"), { ofBase: true });
  return { gathered, unread };
}

async function held<Content>(
  host: Host<Content>,
  input: Exclude<Declared.Input, string | URL>,
): Promise<Found<Content>> {
  const data = input instanceof Blob ? input : input?.data;
  if (!input?.name || data === undefined) throw new TypeError("A file is a path, a File or {name, data}.");
  const blob = data instanceof Blob ? data : new Blob([data as BlobPart]);
  const path = (input as Partial<File>).webkitRelativePath;
  return { name: path || input.name, size: blob.size, inFolder: Boolean(path), content: await host.hold(blob) };
}

function problemsOf(reports: Declared.FileReport[]): string[] {
  const isProblem = ({ kind, message }: Declared.FileReport) => message && kind !== "skipped";
  return reports.filter(isProblem).map(({ name, message }) => `${name}: ${message}`);
}

function refusal(reason: string, problems: string[]): Error {
  return new Error([reason, ...problems].join("\n"));
}

async function open<Content>(
  engine: Engine<Content>,
  inputs: Inputs<Content>,
  unread: string[],
  options: Declared.SymbolicateOptions,
): Promise<Declared.Result> {
  const { files, profiles } = await engine.ask<"files">(inputs, { op: "files" }, options);
  const problems = [...unread, ...problemsOf(files)];
  const merge = options.merge === true ? profiles : listOf(options.merge || [], "recordings to merge");
  const profile = options.profile || merge[0] || profiles[0];
  if (!profile) throw refusal("None of the files is a profile or crash report that can be read.", problems);
  if (!options.profile && merge.length === 0 && profiles.length > 1) {
    throw refusal(
      'There are several profiles. Name one with the "profile" option, or sum them with "merge":',
      profiles,
    );
  }
  const { format, warnings, metrics, modules } = await engine.ask<"summary">(
    inputs,
    { op: "summary", profile, merge },
    options,
  );
  const sides = { profile, merge, mergeBase: Boolean(options.merge) };
  const base = options.base && (await engine.ask<"base">(inputs, { op: "base", ...sides }, options));
  return {
    ...rankings(engine, inputs, sides),
    base: base && { format: base.format, warnings: base.warnings, modules: base.modules },
    name: merge.some((other) => other !== profile) ? "merged" : profile,
    format,
    warnings: [...problems, ...warnings],
    metrics,
    modules,
    files,
    annotate: annotator(engine, inputs, { profile, merge }),
    async export(format, { metric, locals, ...control } = {}) {
      const template = format === "html" ? REPORT_TEMPLATE : undefined;
      return join(
        await engine.read(inputs, { op: "export", profile, merge, format, metric, locals, template }, control),
      );
    },
    close: () => engine.release(),
  };
}
