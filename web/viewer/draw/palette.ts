import { isUnknown } from "../model/funcs.ts";
import { type Profile, PSEUDO } from "../model/profile.ts";

/** Far enough apart to tell neighbours apart, in the order in which modules take them. */
const HUES = [24, 208, 148, 272, 46, 340, 184, 96, 236, 4, 306, 70];
const SHADES = 4;

/** Gives `hsl()` as hex, which a canvas parses faster and every SVG reader knows. */
function hsl(hue: number, saturation: number, lightness: number): string {
  const reach = (saturation / 100) * Math.min(lightness, 100 - lightness);
  const channel = (phase: number) => {
    const turn = (phase + hue / 30) % 12;
    const value = lightness - reach * Math.max(-1, Math.min(turn - 3, 9 - turn, 1));
    return Math.round(2.55 * value)
      .toString(16)
      .padStart(2, "0");
  };
  return `#${channel(0)}${channel(8)}${channel(4)}`;
}

/** Greens glare at a saturation at which other hues do not. */
function vividness(hue: number): number {
  return hue > 60 && hue < 190 ? 0.55 : 1;
}

function hash(text: string): number {
  let sum = 0;
  for (let at = 0; at < text.length; at++) sum = (Math.imul(sum, 31) + text.charCodeAt(at)) | 0;
  return Math.imul(sum, 0x9e3779b1) >>> 16;
}

/** The colours of what is drawn on a canvas, where the style sheet does not reach. */
export class Palette {
  readonly ink: Record<
    "background" | "text" | "muted" | "rule" | "plain" | "faded" | "activity" | "heat" | "marker",
    string
  >;
  private readonly hueOfModule: number[] = [];
  private readonly fills: string[] = [];

  constructor(
    private readonly profile: Profile,
    private readonly dark: boolean,
  ) {
    const pick = (light: string, night: string) => (dark ? night : light);
    this.ink = {
      background: pick("#ffffff", "#14161b"),
      text: pick("#1a1d24", "#f2f4f8"),
      muted: pick("#586071", "#a0a8b8"),
      rule: pick("#c5cad4", "#4d5566"),
      plain: pick("#e4e7ed", "#2f343f"),
      faded: pick("#f1f3f6", "#20232b"),
      activity: pick("#9fb1ee", "#4f63ad"),
      heat: pick("#f08a3c", "#f0a060"),
      marker: pick("#8b46c9", "#c79bf0"),
    };
    const busiest = [...profile.modules.keys()]
      .slice(1)
      .sort((a, b) => profile.modules[b].samples - profile.modules[a].samples);
    for (const [rank, module] of busiest.entries()) this.hueOfModule[module] = HUES[rank % HUES.length];
  }

  /** A strong colour, for a small mark beside a module's name. */
  swatch(module: number): string {
    const hue = this.hueOfModule[module];
    return module === 0 ? this.ink.rule : hsl(hue, 76 * vividness(hue), 56);
  }

  /** A function has its module's hue; one with no module takes a hue from its file or its name. */
  fill(func: number): string {
    this.fills[func] ??= this.chooseFill(func);
    return this.fills[func];
  }

  private chooseFill(func: number): string {
    const { funcs, string } = this.profile;
    if (isUnknown(this.profile, func)) return this.ink.plain;
    const name = string(funcs.name[func]);
    const hue = this.hueOfModule[funcs.module[func]] ?? HUES[hash(string(funcs.file[func]) || name) % HUES.length];
    const shade = hash(name) % SHADES;
    // Dark text needs blues and purples lighter than other hues.
    const lightness = hue > 220 ? 79 : 72;
    const vivid = vividness(hue) * (funcs.flags[func] & PSEUDO ? 0.4 : 1);
    return this.dark ? hsl(hue, 66 * vivid, 32 + 2 * shade) : hsl(hue, 85 * vivid, lightness + 2.4 * shade);
  }

  /** Red for growth and blue for a fall, as strong as `change`, which runs from -1 to 1. */
  change(change: number): string {
    const strength = Math.sqrt(Math.abs(change));
    if (Math.abs(change) < 0.005) return this.ink.plain;
    const hue = change > 0 ? 6 : 214;
    return this.dark
      ? hsl(hue, 12 + 48 * strength, 22 + 20 * strength)
      : hsl(hue, 50 + 40 * strength, 92 - 24 * strength);
  }
}
