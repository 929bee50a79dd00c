/**
 * The steps that the browser's Back and Forward go through. An entry of the browser's history holds only a number,
 * so no function's name outlives the page in the browser's session files.
 */
export class Trail<Entry> {
  private readonly id = Math.random();
  private readonly entries: Entry[] = [];
  private at = 0;
  /** The kind of gradual change that made the current entry, while more of it may follow. */
  private run?: string;

  get current(): Entry | undefined {
    return this.entries[this.at];
  }

  start(entry: Entry): void {
    history.replaceState({ trail: this.id, at: 0 }, "");
    this.replace(entry);
  }

  replace(entry: Entry): void {
    this.entries[this.at] = entry;
  }

  /** Adds a step, unless it goes on with the run of that name. */
  add(entry: Entry, run?: string): void {
    const continues = run !== undefined && run === this.run;
    if (!continues && pushed({ trail: this.id, at: this.at + 1 })) this.entries.length = ++this.at;
    this.run = run;
    this.replace(entry);
  }

  /** Calls `show` with each entry that the user goes to, until the returned function is called. */
  follow(show: (entry: Entry) => void): () => void {
    const listening = new AbortController();
    const endRun = () => {
      this.run = undefined;
    };
    const travel = ({ state }: PopStateEvent) => {
      // The steps from before a reload are gone, and each of their entries stands for the start.
      this.at = state?.trail === this.id ? state.at : 0;
      endRun();
      show(this.entries[this.at]);
    };
    addEventListener("popstate", travel, { signal: listening.signal });
    addEventListener("pointerdown", endRun, { signal: listening.signal, capture: true });
    return () => listening.abort();
  }
}

/** Safari and Firefox throw when entries come too fast, as from a key that is held down. */
function pushed(state: object): boolean {
  try {
    history.pushState(state, "");
    return true;
  } catch {
    return false;
  }
}
