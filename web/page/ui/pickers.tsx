// The small controls that the page puts inside the viewer.
import { useLayoutEffect, useRef } from "preact/hooks";
import type { FileReport } from "../../engine/protocol.ts";
import type { Module } from "../../viewer/index.ts";
import { baselineIn, opening, reportHolding, tuned, tuningOf } from "../choices.ts";
import { titleIn } from "../titles.ts";
import type { State, Workspace } from "../workspace.ts";
import { AddFiles } from "./intake.tsx";
import type { PageProps } from "./props.ts";

/** A list of more files than this is too long to choose from, or to draw for each module. */
const maxOptions = 300;

/** The files that were given by themselves come before those that came in folders. */
function ofKind(state: State, kind: FileReport["kind"]): FileReport[] {
  return state.reports.filter((report) => report.kind === kind).sort((a, b) => Number(a.inFolder) - Number(b.inFolder));
}

export function profilesOf(state: State): FileReport[] {
  return ofKind(state, "profile");
}

export function chooseProfile(workspace: Workspace, profile: string): void {
  workspace.change((choices) => opening(choices, profile));
}

interface PickerProps {
  label: string;
  class?: string;
  /** What the empty value is called, if it may be chosen. */
  none?: string;
  names: readonly string[];
  /** What a name is shown as. */
  textOf?(name: string): string;
  value: string;
  onPick(name: string): void;
}

export function Picker({ label, none, names, textOf = String, value, onPick, class: more = "" }: PickerProps) {
  // A list that keeps the focus takes the keys of the viewer's shortcuts. Only someone who uses it by keys wants that.
  const byPointer = useRef(false);
  const usedBy = (pointer: boolean) => () => {
    byPointer.current = pointer;
  };
  return (
    <select
      class={`field picker ${more}`}
      aria-label={label}
      value={value}
      onPointerDown={usedBy(true)}
      onKeyDown={usedBy(false)}
      onChange={({ currentTarget }) => {
        if (byPointer.current) currentTarget.blur();
        onPick(currentTarget.value);
      }}
    >
      {none && <option value="">{none}</option>}
      {names.map((name) => (
        <option key={name} value={name}>
          {textOf(name)}
        </option>
      ))}
    </select>
  );
}

/** What can be opened: the files' profiles, the sums of several, and whatever else is on the page now. */
function openable(state: State): string[] {
  const { profile, baseline, merges } = state.choices;
  const saved = state.open?.hasBaseline ? baselineIn(profile) : "";
  return [...new Set([...profilesOf(state).map(({ name }) => name), ...merges, saved, profile, baseline])].filter(
    Boolean,
  );
}

export function ProfilePicker({ state, workspace }: PageProps) {
  const names = openable(state);
  if (names.length < 2) return null;
  return (
    <Picker
      label="Profile"
      class="switcher"
      names={names}
      textOf={(name) => titleIn(state.titles, name)}
      value={state.choices.profile}
      onPick={(name) => chooseProfile(workspace, name)}
    />
  );
}

export function BaselinePicker({ state, workspace }: PageProps) {
  const { profile, baseline } = state.choices;
  useLayoutEffect(() => {
    workspace.wantsBaseline = !baseline;
    return () => {
      workspace.wantsBaseline = false;
    };
  }, [baseline]);
  const names = openable(state).filter((name) => name !== profile);
  return (
    <div class="page-row baseline-actions">
      {names.length > 0 && (
        <Picker
          label="Baseline"
          none="No baseline"
          names={names}
          textOf={(name) => titleIn(state.titles, name)}
          value={baseline}
          onPick={(name) => workspace.change((choices) => ({ ...choices, baseline: name }))}
        />
      )}
      {baseline ? (
        <button
          type="button"
          class="button"
          title="Swap Before and After"
          onClick={() => chooseProfile(workspace, baseline)}
        >
          Swap
        </button>
      ) : (
        <AddFiles label="Add another profile" />
      )}
    </div>
  );
}

export function AssignPicker({ state, workspace, module }: PageProps & { module: Module }) {
  const key = module.path || module.name;
  const assigned = tuningOf(state.choices, state.choices.profile).assignments.get(key) ?? "";
  if (module.status === "matched" && !module.needsDebugFile && !assigned) return null;
  if (reportHolding(state.choices.profile)) return null; // Assignments are for a report's newer side alone.
  const stem = module.name.split(".")[0].toLowerCase();
  const likely = (name: string) => Number(name === assigned || name.toLowerCase().includes(stem));
  const names = ofKind(state, "symbols").map((report) => report.name);
  if (names.length === 0) return null;
  return (
    <Picker
      label={`Symbol file for ${module.name}`}
      none={assigned ? "Match automatically" : "Assign a file…"}
      names={names.sort((a, b) => likely(b) - likely(a)).slice(0, maxOptions)}
      value={assigned}
      onPick={(name) => workspace.change((choices) => tuned(choices, "assignments", key, name))}
    />
  );
}
