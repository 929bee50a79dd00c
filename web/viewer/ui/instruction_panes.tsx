// A function's instructions beside its source lines. A selection in either lights its counterparts in the other.
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Annotation, Instruction } from "../../api/symdrop.d.ts";
import { baseName, funcName, holderOf } from "../model/funcs.ts";
import { hottestFirst, Listing, linesAt, rowsByLine, type SourceLine } from "../model/instructions.ts";
import { shorten } from "../model/names.ts";
import type { Costs } from "../model/weigh.ts";
import { GuessedBadge, SharedBadge } from "./badges.tsx";
import { Meter, weightColumn } from "./cells.tsx";
import { Code } from "./code.tsx";
import { SaveButton } from "./controls.tsx";
import { saveTable } from "./exports.ts";
import { useSession } from "./session.ts";
import { useShortcuts } from "./shortcuts.ts";
import { FolderButton, useSourceText, WideTable } from "./source_text.tsx";
import type { Sources } from "./sources.ts";
import { type Column, Table } from "./table.tsx";

const DEEPEST_LOOP = 6;
const LONGEST_NAME = 50;

interface PanesProps {
  annotation: Annotation;
  piece: number;
  /** The function that was asked for, which may be one that is inlined here. */
  func: number;
  /** The frame whose instruction is selected at first, or 0 for the hottest. */
  startAt: number;
  sources: Sources;
  /** Follows a call to the piece that holds a frame. */
  onOpen(frame: number): void;
}

const spell = ({ file, line }: SourceLine) => (file && line ? `${baseName(file)}:${line}` : "");

export function InstructionPanes({ annotation, piece, func, startAt, sources, onOpen }: PanesProps) {
  const session = useSession();
  const { profile, analysis, view, update } = session;
  const { instructions } = annotation;
  const listing = useMemo(() => new Listing(profile, piece, instructions), [instructions]);
  const rows = useMemo(() => [...instructions.keys()], [instructions]);
  const texts = useMemo(() => instructions.map(({ text }) => text), [instructions]);
  const byLine = useMemo(() => rowsByLine(instructions), [instructions]);
  const costs = useMemo(() => listing.costs(analysis), [listing, analysis]);
  const hottest = useMemo(() => hottestFirst(costs, rows), [costs]);
  const rowsOn = (place: SourceLine | null | undefined) => (place && byLine.get(place.file)?.get(place.line)) || [];
  const bestOf = (some: number[]): number | undefined => hottestFirst(costs, some)[0] ?? some[0];

  const inlined = holderOf(profile, profile.frames.site[piece]) === func ? "" : funcName(profile, func);
  const isOfInlined = (row: number) => instructions[row].frames?.some((frame) => frame.function === inlined);
  const firstRow = useMemo(
    () =>
      startAt
        ? listing.rowOfFrame[startAt]
        : (bestOf(rowsOn(view.place)) ?? bestOf(rows.filter(isOfInlined)) ?? bestOf(rows)),
    [listing, inlined, startAt],
  );
  const [picked, setPicked] = useState<number>();
  // The browser's Back restores the line alone, so an instruction that is not on it gives way to the hottest that is.
  const onLine = rowsOn(view.place);
  const held =
    picked === undefined || !view.place ? firstRow : onLine.includes(picked) ? picked : (bestOf(onLine) ?? picked);
  const current = Math.max(0, Math.min(held ?? 0, rows.length - 1));
  // The selected line may have no instructions. Otherwise the source follows the instruction, in the same file if it can.
  const placeOf = (row: number) => {
    const lines = linesAt(instructions[row]);
    return lines.find(({ file }) => file === view.place?.file) ?? (inlined ? lines[0] : lines.at(-1));
  };
  const place = view.place && byLine.has(view.place.file) ? view.place : placeOf(current);
  const lit = useMemo(() => new Set(rowsOn(place)), [byLine, place?.file, place?.line]);

  const selectRow = (row: number) => {
    const { file, line } = placeOf(row) ?? { file: place?.file ?? "", line: 0 };
    setPicked(row);
    update({ place: { file, line } });
  };
  const selectLine = (place: SourceLine) => {
    setPicked(bestOf(rowsOn(place)) ?? current);
    update({ place });
  };
  const selectFile = (file: string) => {
    const row = bestOf([...(byLine.get(file)?.values() ?? [])].flat()) ?? 0;
    setPicked(row);
    update({ place: { file, line: linesAt(instructions[row]).find((other) => other.file === file)?.line ?? 0 } });
  };
  const follow = (from: number) => {
    const { row, frame } = listing.destination(from);
    if (row >= 0) selectRow(row);
    else if (frame > 0) onOpen(frame);
  };
  const nextHottest = () => {
    if (hottest.length > 0) selectRow(hottest[(hottest.indexOf(current) + 1) % hottest.length]);
  };
  useShortcuts({ n: nextHottest });

  // The table comes after the view has opened, and is replaced when a call is followed.
  const pane = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (document.activeElement === document.body) pane.current?.querySelector("table")?.focus({ preventScroll: true });
  }, []);

  const depth = useMemo(() => instructions.reduce((most, { loop = 0 }) => Math.max(most, loop), 0), [instructions]);
  const meter = (title: "Self" | "Total", weights: Float64Array): Column<number> => ({
    ...weightColumn(session, title, (row: number) => weights[row]),
    render: (row) => weights[row] !== 0 && <Meter value={weights[row]} cool={title === "Total"} />,
  });
  const hasCalls = hottest.some((row) => costs.total[row] !== costs.self[row]);
  const columns: Column<number>[] = [
    meter("Self", costs.self),
    ...(hasCalls ? [meter("Total", costs.total)] : []),
    {
      title: "Line",
      kind: "place",
      value: (row) => spell(instructions[row]),
      render: (row) => <span title={instructions[row].file}>{spell(instructions[row])}</span>,
      csv: { File: (row) => instructions[row].file, Line: (row) => instructions[row].line },
      csvLast: {
        "Inlined function": (row) => instructions[row].frames?.[0].function ?? "",
        Loops: (row) => instructions[row].loop ?? 0,
        Guessed: () => (annotation.guessed ? "yes" : "no"),
      },
    },
    {
      title: "Address",
      kind: "gutter",
      value: (row) => instructions[row].address,
      render: (row) => instructions[row].address,
    },
    {
      title: "Instruction",
      kind: "code",
      value: (row) => texts[row],
      render: (row) => <InstructionText instruction={instructions[row]} depth={depth} lit={lit.has(row)} />,
    },
  ];
  const save = () => saveTable(session, "Instructions", columns, rows);
  const file = place?.file ?? [...byLine.keys()][0];
  const sizes = { "--digits": instructions[rows.length - 1].address.length, "--meters": hasCalls ? 2 : 1 };
  return (
    <>
      <div class="panel-head tools">
        {annotation.guessed && <GuessedBadge />} <SharedBadge others={annotation.also ?? []} />
        <button
          type="button"
          class="button quiet small"
          title="Go to the next hottest instruction (n)"
          onClick={nextHottest}
        >
          Next hottest
        </button>
        <SaveButton kind="CSV" of="Instructions" onClick={save} />
      </div>
      <div class="listing instructions" style={sizes} ref={pane}>
        {annotation.problem && <p class="notice warn">{annotation.problem}</p>}
        <WideTable lines={texts}>
          <Table
            label="Instructions"
            centred
            columns={columns}
            rows={rows}
            current={current}
            onSelect={selectRow}
            onOpen={follow}
          />
        </WideTable>
      </div>
      {file !== undefined && (
        <LinesPane
          {...{ file, byLine, costs, sources }}
          line={place?.line ?? 0}
          onSelect={selectLine}
          onFile={selectFile}
        />
      )}
      <Chain instruction={instructions[current]} holder={annotation.function} hasLines={byLine.size > 0} />
    </>
  );
}

function InstructionText({ instruction, depth, lit }: { instruction: Instruction; depth: number; lit: boolean }) {
  const { loop = 0, loopHead, text } = instruction;
  const [, mnemonic, operands, name] = /^(\S*)(.*?)( <.*)?$/s.exec(text) ?? [];
  const said = [loopHead && "start of a loop", loop > 0 && `loop depth ${loop}`, lit && "on the selected line"];
  return (
    <code class={lit ? "lit" : undefined}>
      <span
        class={loopHead ? "loops head" : "loops"}
        style={{ "--room": Math.min(depth, DEEPEST_LOOP), "--loops": Math.min(loop, DEEPEST_LOOP) }}
        title={loop > 0 ? `${loopHead ? "Each turn of a loop begins here" : "In a loop"}, at depth ${loop}` : undefined}
      />
      <span class="token-keyword">{mnemonic}</span>
      {operands}
      <span class="token-string">{name}</span>
      <span class="visually-hidden">{said.map((words) => words && `, ${words}`)}</span>
    </code>
  );
}

/** The selected instruction's inline frames, innermost first. */
function Chain({ instruction, holder, hasLines }: { instruction: Instruction; holder: string; hasLines: boolean }) {
  const { frames = [{ ...instruction, function: holder }], address } = instruction;
  const steps = frames.map((frame) =>
    [shorten(frame.function, LONGEST_NAME), spell(frame)].filter(Boolean).join(" at "),
  );
  const text = `${address}: ${steps.join(", inlined in ")}${hasLines ? "" : ". Add the debug file to see source lines."}`;
  return (
    <p class="footnote chain" role="status" title={text}>
      {text}
    </p>
  );
}

interface LinesProps {
  file: string;
  line: number;
  byLine: Map<string, Map<number, number[]>>;
  costs: Costs;
  sources: Sources;
  onSelect(place: SourceLine): void;
  onFile(file: string): void;
}

/** One of the function's files: all of it, or without its text the lines that have instructions here. */
function LinesPane({ file, line, byLine, costs, sources, onSelect, onFile }: LinesProps) {
  const { code, isLacking, title, notices } = useSourceText(file, sources);
  const rowsOn = byLine.get(file) ?? new Map<number, number[]>();
  const lines = useMemo(() => {
    const beyond = [...rowsOn.keys()].filter((number) => number > code.length).sort((a, b) => a - b);
    return [...code.map((_, index) => index + 1), ...beyond];
  }, [rowsOn, code]);
  const self = (number: number) => rowsOn.get(number)?.reduce((sum, row) => sum + costs.self[row], 0) ?? 0;
  const count = (number: number) => rowsOn.get(number)?.length ?? 0;
  const columns: Column<number>[] = [
    {
      title: "Sum",
      kind: "meter",
      value: self,
      render: (number) => self(number) !== 0 && <Meter value={self(number)} />,
    },
    {
      title: "Line",
      kind: "gutter",
      value: (number) => number,
      render: (number) => <span class={count(number) > 0 ? "has-code" : undefined}>{number}</span>,
    },
    {
      title: "Code",
      kind: "code",
      value: (number) => code[number - 1] ?? "",
      render: (number) =>
        number <= code.length ? (
          <Code text={code[number - 1]} />
        ) : (
          <span class="muted">
            {count(number)} instruction{count(number) === 1 ? "" : "s"}
          </span>
        ),
    },
  ];
  return (
    <section class="listing lines">
      <div class="panel-head">
        <select
          class="field"
          aria-label="Source file"
          title={title}
          value={file}
          onChange={(event) => onFile(event.currentTarget.value)}
        >
          {[...byLine.keys()].map((path) => (
            <option key={path} value={path}>
              {baseName(path)} · {path === file ? title : path}
            </option>
          ))}
        </select>
        {isLacking && <FolderButton sources={sources} />}
      </div>
      {notices}
      {code.length > 0 && lines.length > code.length && (
        <p class="notice warn">This file is too short to be the version that was built.</p>
      )}
      <WideTable lines={code}>
        <Table
          label="Source lines"
          centred
          columns={columns}
          rows={lines}
          current={lines.indexOf(line)}
          onSelect={(number) => onSelect({ file, line: number })}
        />
      </WideTable>
    </section>
  );
}
