import type { State, Workspace } from "../workspace.ts";

/** The props of every part of the page: what to show, and what to tell of the user's wishes. */
export interface PageProps {
  state: State;
  workspace: Workspace;
}
