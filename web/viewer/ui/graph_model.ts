import type { ComponentChildren } from "preact";
import type { Look } from "../draw/look.ts";
import type { Box, Viewport } from "../model/flame.ts";
import { funcName, isUnknown } from "../model/funcs.ts";
import { isGuessed, nameSuffix } from "../model/marks.ts";
import type { Profile } from "../model/profile.ts";
import type { Session } from "./session.ts";

/** What tells one kind of graph from another. */
export interface GraphModel<Item> {
  label: string;
  rows: number;
  /** The same function for as long as the boxes are the same. */
  layout(viewport: Viewport): Box<Item>[];
  look(item: Item): Look;
  /** In plain text, for a screen reader and an SVG file. */
  describe(item: Item): string;
  tooltip(item: Item, box: Box<Item>): ComponentChildren;
  select(item: Item): void;
}

export function lookOfName(profile: Profile, func: number): Omit<Look, "fill"> {
  return {
    name: funcName(profile, func),
    suffix: nameSuffix(profile, func),
    guessed: isGuessed(profile, func),
    shared: profile.funcs.also[func] !== 0,
  };
}

/** A call in its module's colour, marked as the selection and the search have it. */
export function lookOfCall({ profile, palette, matches, selected }: Session, func: number, inlined: boolean): Look {
  return {
    ...lookOfName(profile, func),
    fill: palette.fill(func),
    unknown: isUnknown(profile, func),
    inlined,
    faded: matches?.funcs[func] === 0,
    selected: func === selected,
  };
}
