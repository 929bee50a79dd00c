// The marks that follow a name.
import { someOf } from "../model/marks.ts";

const MOST_LISTED = 20;

export function GuessedBadge() {
  return (
    <span class="badge warn" title="This name rests on a guess. The Modules view says which.">
      guessed
    </span>
  );
}

export function describeSharing(others: string[]): string {
  return `The linker gave one address to this function and ${someOf(others, MOST_LISTED)}. The samples may be of any of them.`;
}

export function SharedBadge({ others }: { others: string[] }) {
  if (others.length === 0) return null;
  return (
    <span class="badge warn shared" title={describeSharing(others)}>
      or {others.length > 1 ? `${others.length} others` : others[0]}
    </span>
  );
}

/** The same in a sentence, where there is room for one. */
export function Sharing({ others }: { others: string[] }) {
  return others.length > 0 ? <p class="sharing">{describeSharing(others)}</p> : null;
}
