// What the page shows of the symbols that the user did not drop: who served a module, and the store's wish for a token.
import { useState } from "preact/hooks";
import type { Module } from "../../viewer/index.ts";
import { remember } from "../supply/remember.ts";
import type { Workspace } from "../workspace.ts";
import type { PageProps } from "./props.ts";

const marks = { memory: "remembered", store: "served by the store" };

function askStoreAgain(workspace: Workspace): void {
  workspace.change((choices) => {
    workspace.supply.askAgain("store");
    return choices;
  });
}

/** In a module's card. Its first file is the one that names it. */
export function ModuleSupply({ state, workspace, module }: PageProps & { module: Module }) {
  const { supplied } = state.choices;
  const supplier = supplied.find(({ name }) => name === module.files[0])?.supplier;
  const hasOwnFile = module.files.some((file) => !supplied.some(({ name }) => name === file));
  const mayRemember = module.status === "matched" && module.id !== "" && hasOwnFile;
  const mayAsk =
    workspace.supply.store && supplier !== "store" && state.open?.needs.some((need) => need.module === module.name);
  if (!supplier && !mayRemember && !mayAsk) return null;
  return (
    <div class="page-row">
      {supplier && <span class="badge ok">{marks[supplier]}</span>}
      {mayRemember && (
        <button type="button" class="button" onClick={() => remember(workspace, module.id)}>
          Remember these symbols
        </button>
      )}
      {mayAsk && (
        <button type="button" class="button" onClick={() => askStoreAgain(workspace)}>
          Ask the store again
        </button>
      )}
    </div>
  );
}

export function TokenForm({ state, workspace }: PageProps) {
  const [token, setToken] = useState("");
  const { supply } = workspace;
  if (!state.supply.tokenWanted) return null;
  const submit = (event: Event) => {
    event.preventDefault();
    if (supply.store) supply.store.token = token.trim();
    setToken("");
    askStoreAgain(workspace);
  };
  return (
    <form class="page-message warn" aria-label="The store's token" onSubmit={submit}>
      <div class="page-row">
        <span role="alert">
          {state.supply.tokenWanted === "refused"
            ? "The store refused that token."
            : `The store at ${location.host} needs its read token to serve symbols.`}
        </span>
        {/* It has no name, so no form could ever put it in a URL. A header holds only printable ASCII. */}
        <input
          class="field"
          type="password"
          aria-label="Read token"
          required
          pattern="[ -~]+"
          value={token}
          onInput={(event) => setToken(event.currentTarget.value)}
        />
        <button type="submit" class="button">
          Ask the store
        </button>
      </div>
      <button
        type="button"
        class="button quiet"
        aria-label="Dismiss"
        onClick={() => supply.update({ tokenWanted: undefined })}
      >
        ✕
      </button>
    </form>
  );
}
