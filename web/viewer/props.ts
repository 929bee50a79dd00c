import type { ComponentChildren } from "preact";
import type { Annotation } from "../api/symdrop.d.ts";
import type { Excerpt } from "./model/excerpt.ts";
import type { FrameState, Module, Profile } from "./model/profile.ts";

/** A file that may be source code. It is read only when it is shown. */
export interface SourceFile {
  /** The path as it was dropped, with forward slashes. */
  path: string;
  file: Pick<Blob, "size" | "arrayBuffer">;
}

/** An entry of the Download menu. */
export interface Download {
  label: string;
  detail?: string;
  /** It can hold just what the narrowing leaves. */
  narrows?: boolean;
  /** `metric` is the name of the metric that is being shown. `excerpt` is given if it narrows and the view is narrowed. */
  run(metric: string, excerpt?: Excerpt): void;
}

/** A further tab, after the viewer's own. */
export interface ExtraView {
  id: string;
  label: string;
  badge?: ComponentChildren;
  render(): ComponentChildren;
}

export interface ViewerProps {
  /** Replacing the profile keeps the view, whether by the same with new symbols or by another recording. */
  profile: Profile;
  /** The profile that Compare sets against `profile`. */
  baseline?: Profile;
  /** Names the choice of profile and baseline. A new choice is a step of the browser's history. */
  shown?: string;
  /** Back or Forward asks for an earlier value of `shown`. It returns whether that choice can still be made. */
  onShow?(shown: string): boolean;
  sources?: readonly SourceFile[];
  /** Asks for a folder that will then be among `sources`. Without it, the viewer keeps the folders that it is given. */
  pickSourceFolder?(): void;
  /** Names are still to come, so nothing is said of those that are lacking. */
  isPreview?: boolean;
  /** The template of a saved report. Without it, none can be saved. */
  reportTemplate?: string;
  /** Items of the top bar, before the Download menu. */
  toolbar?: ComponentChildren;
  /** Progress and messages, under the top bar. */
  notices?: ComponentChildren;
  downloads?: readonly Download[];
  views?: readonly ExtraView[];
  /** Reads the registers and variables of a dump's frame. Depth 0 is the innermost. */
  readFrame?(sample: number, depth: number): Promise<FrameState>;
  /** Disassembles the function that holds a frame. */
  readInstructions?(frame: number): Promise<Annotation[]>;
  /** Controls in a module's card, such as assigning a file to it. */
  moduleActions?(module: Module): ComponentChildren;
  /** Controls in Compare that choose or remove the baseline. */
  baselineActions?: ComponentChildren;
}
