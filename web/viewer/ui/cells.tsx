// The pieces that tables, tooltips and the details are made of.
import { funcName, homeOf, isUnknown, moduleOf, qualifierOf } from "../model/funcs.ts";
import { foldedInto, homeLabel, isGuessed } from "../model/marks.ts";
import { shorten, splitParameters } from "../model/names.ts";
import type { Profile } from "../model/profile.ts";
import { GuessedBadge, SharedBadge } from "./badges.tsx";
import { type Session, useSession } from "./session.ts";
import type { Column } from "./table.tsx";

const LONGEST_NAME = 90;

/** Text, with what the search finds in it marked. */
export function Found({ text }: { text: string }) {
  const found = useSession().pattern?.exec(text);
  if (!found?.[0]) return <>{text}</>;
  return (
    <>
      {text.slice(0, found.index)}
      <mark>{found[0]}</mark>
      {text.slice(found.index + found[0].length)}
    </>
  );
}

interface FuncNameProps {
  profile: Profile;
  func: number;
  inlined?: boolean;
  longest?: number;
  /** These two replace the function's own, for a row that stands for several functions. */
  home?: string;
  guessed?: boolean;
}

/** A function's name, shortened if long, and what a reader should know before trusting it. */
export function FuncName({
  profile,
  func,
  inlined,
  longest = LONGEST_NAME,
  home = homeLabel(profile, func),
  guessed = isGuessed(profile, func),
}: FuncNameProps) {
  const name = funcName(profile, func);
  const [head, parameters] = splitParameters(shorten(name, longest));
  return (
    <span class="func">
      <span class={isUnknown(profile, func) ? "func-name unknown" : "func-name"} title={name}>
        <Found text={head} />
        {parameters && <span class="muted">{parameters}</span>}
      </span>{" "}
      {home && (
        <span
          class="func-home muted"
          title={`One of several functions of this name: the one in ${homeOf(profile, func)}`}
        >
          in <Found text={home} />
        </span>
      )}{" "}
      {inlined && <span class="badge">inlined</span>} <SharedBadge others={foldedInto(profile, func)} />{" "}
      {guessed && <GuessedBadge />}
    </span>
  );
}

export function ModuleName({ module, name }: { module: number; name: string }) {
  const { palette } = useSession();
  if (name === "") return null;
  return (
    <span title={name}>
      <span class="swatch" style={{ background: palette.swatch(module) }} />
      <Found text={name} />
    </span>
  );
}

/** A weight and its share of what is shown, over a bar of that length. */
export function Meter({ value, cool }: { value: number; cool?: boolean }) {
  const { weight, share, analysis, metric } = useSession();
  const length = Math.max(0, Math.min(1, value / analysis.total || 0));
  return (
    <span
      class={`meter${cool ? " cool" : ""}${value === 0 ? " muted" : ""}`}
      style={{ "--length": `${100 * length}%` }}
      title={metric.unit === "count" ? undefined : `${value} ${metric.unit}`}
    >
      <span>{weight(value)}</span> <span class="muted">{share(value).replace("100.0", "100")}</span>
    </span>
  );
}

export function weightColumn<Row>(
  { metric }: Session,
  title: "Self" | "Total",
  value: (row: Row) => number,
): Column<Row> {
  return {
    title,
    kind: "meter",
    value,
    render: (row) => <Meter value={value(row)} cool={title === "Total"} />,
    csv: { [`${title} (${metric.unit === "count" ? metric.name : metric.unit})`]: value },
  };
}

export function funcColumn<Row>(
  profile: Profile,
  func: (row: Row) => number,
  render: Column<Row>["render"],
  guessed = (row: Row) => isGuessed(profile, func(row)),
): Column<Row> {
  const value = (row: Row) => funcName(profile, func(row));
  return {
    title: "Function",
    kind: "name",
    value,
    render,
    csv: { Function: value, Guessed: (row) => (guessed(row) ? "yes" : "no") },
    csvLast: {
      "Namesake in": (row) => qualifierOf(profile, func(row)),
      Also: (row) => foldedInto(profile, func(row)).join("\n"),
    },
  };
}

export function moduleColumn<Row>(profile: Profile, func: (row: Row) => number): Column<Row> {
  const value = (row: Row) => moduleOf(profile, func(row)).name;
  return {
    title: "Module",
    kind: "module",
    value,
    render: (row) => <ModuleName module={profile.funcs.module[func(row)]} name={value(row)} />,
  };
}
