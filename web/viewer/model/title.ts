// What a profile is called on the screen, in pictures and in the names of saved files.
import { baseName } from "./funcs.ts";
import type { Profile } from "./profile.ts";

/** The page gives a profile this fact when another has the same file name. */
const TITLE_FACT = "known as";

export function titleOf({ facts, name }: Profile): string {
  return facts.find((fact) => fact.name === TITLE_FACT)?.value ?? baseName(name);
}

/** The title without the extensions of its file, and with nothing that a file's name cannot hold. */
export function fileStem(profile: Profile): string {
  const bare = titleOf(profile).replace(/(\.report)?(\.(json|txt|html?|data|pb))?(\.(gz|zst|xz|bz2))?(?=$| \()/i, "");
  return bare.replace(/[\s/\\:*?"<>|(),#]+/g, "-").replace(/^-|-$/g, "") || "profile";
}
