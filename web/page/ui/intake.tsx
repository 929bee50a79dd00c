// Every way in which files come in: a drop anywhere, a paste anywhere, and three buttons.
import { type ComponentChildren, createContext } from "preact";
import { useContext, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { fromPicker, fromText, fromTransfer } from "../dropped.ts";
import type { Workspace } from "../workspace.ts";

const Actions = createContext({ pickFiles() {}, pickFolder() {}, paste() {} });

export function Intake({ workspace, children }: { workspace: Workspace; children: ComponentChildren }) {
  const picker = useRef<HTMLInputElement>(null);
  const [pasting, setPasting] = useState(false);
  const dragging = useDropAndPaste(workspace);
  const addPicked = (input: HTMLInputElement) => {
    const files = [...(input.files ?? [])];
    input.value = ""; // Or picking the same file again would be no change.
    workspace.add(() => fromPicker(files));
  };
  const actions = useMemo(
    () => ({
      pickFiles: () => picker.current?.click(),
      pickFolder() {
        const input = Object.assign(document.createElement("input"), { type: "file", webkitdirectory: true });
        input.onchange = () => addPicked(input);
        input.click();
      },
      paste: () => setPasting(true),
    }),
    [],
  );
  return (
    <Actions.Provider value={actions}>
      {children}
      <input ref={picker} type="file" multiple hidden onChange={(event) => addPicked(event.currentTarget)} />
      {pasting && <PasteDialog workspace={workspace} onClose={() => setPasting(false)} />}
      {dragging && <div class="drop-veil">Drop to add profiles, symbols or source</div>}
    </Actions.Provider>
  );
}

export function useFolderPicker(): () => void {
  return useContext(Actions).pickFolder;
}

export function AddFiles({ label = "Add files", primary = false }) {
  const { pickFiles } = useContext(Actions);
  return (
    <button type="button" class={primary ? "button primary" : "button"} onClick={pickFiles}>
      {label}
    </button>
  );
}

export function AddFolderAndText({ folderLabel = "Add a folder" }) {
  const { pickFolder, paste } = useContext(Actions);
  return (
    <>
      <button type="button" class="button" onClick={pickFolder}>
        {folderLabel}
      </button>
      <button type="button" class="button" onClick={paste}>
        Paste text
      </button>
    </>
  );
}

/** Returns whether files are being dragged over the window. */
function useDropAndPaste(workspace: Workspace): boolean {
  const [dragging, setDragging] = useState(false);
  useLayoutEffect(() => {
    const listening = new AbortController();
    const on = <Type extends keyof WindowEventMap>(type: Type, listener: (event: WindowEventMap[Type]) => void) =>
      addEventListener(type, listener, { signal: listening.signal });
    const hasFiles = (transfer: DataTransfer | null) => transfer?.types.includes("Files") ?? false;
    const isEditing = (event: Event) => event.target instanceof Element && event.target.matches("input, textarea");

    on("dragover", (event) => {
      if (!hasFiles(event.dataTransfer)) return;
      event.preventDefault();
      setDragging(true);
    });
    on("dragleave", (event) => event.relatedTarget === null && setDragging(false));
    on("drop", (event) => {
      setDragging(false);
      if (!hasFiles(event.dataTransfer)) return;
      event.preventDefault();
      workspace.add((signal) => fromTransfer(event.dataTransfer as DataTransfer, signal));
    });
    on("paste", (event) => {
      const text = event.clipboardData?.getData("text/plain") ?? "";
      if (isEditing(event)) return;
      if (hasFiles(event.clipboardData)) workspace.add(() => fromPicker(event.clipboardData?.files ?? []));
      else if (text.trim()) workspace.add(() => fromText(text));
    });
    return () => listening.abort();
  }, [workspace]);
  return dragging;
}

function PasteDialog({ workspace, onClose }: { workspace: Workspace; onClose(): void }) {
  const dialog = useRef<HTMLDialogElement>(null);
  const [text, setText] = useState("");
  useLayoutEffect(() => dialog.current?.showModal(), []);
  const submit = () => {
    workspace.add(() => fromText(text));
    dialog.current?.close();
  };
  return (
    <dialog ref={dialog} class="page-dialog" aria-labelledby="paste-title" onClose={onClose}>
      <h2 id="paste-title">Paste text</h2>
      <p class="muted">
        A backtrace, a sanitizer report, a tombstone, an Apple crash report, a list of addresses or an nm listing. Log
        prefixes may stay.
      </p>
      <textarea
        class="field mono"
        aria-label="Text to symbolicate"
        spellcheck={false}
        wrap="off"
        onInput={(event) => setText(event.currentTarget.value)}
      />
      <div class="page-row end">
        <button type="button" class="button" onClick={() => dialog.current?.close()}>
          Cancel
        </button>
        <button type="button" class="button primary" disabled={!text.trim()} onClick={submit}>
          Symbolicate
        </button>
      </div>
    </dialog>
  );
}
