// The list of the builds that this browser remembers.
import { useEffect, useState } from "preact/hooks";
import { count, formatSize } from "../messages.ts";
import { memory, type Remembered } from "../supply/memory.ts";
import { forget, remember } from "../supply/remember.ts";
import type { PageProps } from "./props.ts";

/** The list is read again after each step, since another tab may have changed it too. */
function useRemembered(ended: number): { builds: Remembered[]; refusal?: string } {
  const [answer, setAnswer] = useState<ReturnType<typeof useRemembered>>({ builds: [] });
  useEffect(() => {
    memory.list().then(
      (builds) => setAnswer({ builds }),
      (error) => setAnswer({ builds: [], refusal: error.message }),
    );
  }, [ended]);
  return answer;
}

export function RememberedBuilds({ state, workspace }: PageProps) {
  const { builds, refusal } = useRemembered(state.ended);
  const hasSymbols = state.reports.some((report) => report.kind === "symbols");
  if (builds.length === 0 && !hasSymbols && !(refusal && state.open)) return null;
  const size = builds.reduce((sum, { index }) => sum + index.size, 0);
  return (
    <section class="remembered" aria-label="Remembered symbols">
      <div class="page-row">
        <h2>Remembered symbols</h2>
        {builds.length > 0 && (
          <span class="muted">
            {count(builds.length, "build")}, {formatSize(size)}
          </span>
        )}
        {hasSymbols && (
          <button type="button" class="button" onClick={() => remember(workspace)}>
            {state.open ? "Remember this profile's symbols" : "Remember these symbols"}
          </button>
        )}
        {builds.length > 0 && (
          <button type="button" class="button quiet last" onClick={() => forget(workspace)}>
            Forget all
          </button>
        )}
      </div>
      <p class="muted">
        {refusal
          ? `Symbols cannot be remembered here: ${refusal}.`
          : "Kept in this browser by build id, so that the next recording of a build needs no second file. Names, lines and a binary's unwind rules and code are kept; variables and source files are not."}
      </p>
      {builds.length > 0 && (
        <table class="page-table files" aria-label="Remembered builds">
          <thead>
            <tr>
              <th>Module</th>
              <th class="number">Size</th>
              <th>Since</th>
              <th>Id</th>
              <th>
                <span class="visually-hidden">Actions</span>
              </th>
            </tr>
          </thead>
          <tbody>
            {builds.map(({ name, module, id, added, index }) => (
              <tr key={name}>
                <td class="file-name">{module}</td>
                <td class="number">{formatSize(index.size)}</td>
                <td>{new Date(added).toLocaleDateString()}</td>
                <td class="mono">{id}</td>
                <td class="file-actions">
                  <button
                    type="button"
                    class="link"
                    aria-label={`Forget ${module}`}
                    onClick={() => forget(workspace, name)}
                  >
                    Forget
                  </button>
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      )}
    </section>
  );
}
