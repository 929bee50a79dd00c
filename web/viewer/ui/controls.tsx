import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import { Icon } from "./icon.tsx";

interface PanelProps {
  title: ComponentChildren;
  /** Controls at the right of the title. */
  tools?: ComponentChildren;
  children: ComponentChildren;
}

export function Panel({ title, tools, children }: PanelProps) {
  return (
    <section class="panel">
      <div class="panel-head">
        <h2>{title}</h2>
        {tools}
      </div>
      {children}
    </section>
  );
}

export function Empty({ title, children }: { title: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <h2>{title}</h2>
      {children}
    </div>
  );
}

interface ChoiceProps<T> {
  label: string;
  value: T;
  options: [value: T, label: string][];
  onChange(value: T): void;
}

/** A row of buttons of which one is pressed. */
export function Choice<T>({ label, value, options, onChange }: ChoiceProps<T>) {
  return (
    <fieldset class="choice" aria-label={label}>
      {options.map(([option, text]) => (
        <button key={text} type="button" aria-pressed={option === value} onClick={() => onChange(option)}>
          {text}
        </button>
      ))}
    </fieldset>
  );
}

export function Switch(props: { label: string; hint: string; on: boolean; onChange(on: boolean): void }) {
  return (
    <label class="switch" title={props.hint}>
      <input type="checkbox" checked={props.on} onChange={(event) => props.onChange(event.currentTarget.checked)} />
      {props.label}
    </label>
  );
}

export function SaveButton({ kind, of, onClick }: { kind: string; of: string; onClick(): void }) {
  return (
    <button type="button" class="button quiet small" aria-label={`Save ${of} as ${kind}`} onClick={onClick}>
      <Icon name="download" />
      {kind}
    </button>
  );
}

const SHOWN_FOR = 2000;

export function CopyButton({ text, label, primary }: { text: string; label: string; primary?: boolean }) {
  const [outcome, setOutcome] = useState("");
  useEffect(() => {
    const timer = setTimeout(() => setOutcome(""), SHOWN_FOR);
    return () => clearTimeout(timer);
  }, [outcome]);
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(text);
      setOutcome("Copied");
    } catch {
      setOutcome("Not allowed: select the text to copy it");
    }
  };
  return (
    <button type="button" class={primary ? "button primary" : "button small"} onClick={copy}>
      <Icon name={outcome === "Copied" ? "check" : "copy"} />
      <span aria-live="polite">{outcome || label}</span>
    </button>
  );
}
