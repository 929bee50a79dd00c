const PATHS = {
  download: "M8 2v8M4.5 7 8 10.5 11.5 7M2.5 13.5h11",
  copy: "M5.5 5.5h8v8h-8zM10.5 5.5v-3h-8v8h3",
  check: "m3 8.5 3.2 3L13 4.5",
  close: "m4 4 8 8M12 4l-8 8",
  chevron: "m6 3.5 4.5 4.5L6 12.5",
  search: "M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9zM10.5 10.5 14 14",
  theme: "M13.5 9.5A6 6 0 0 1 6.5 2.5a5.7 5.7 0 1 0 7 7z",
  help: "M5.5 5.8a2.5 2.5 0 1 1 3.8 2.1C8.5 8.4 8 8.9 8 10M8 12.7v.1",
  panel: "M2 3h12v10H2zM10 3v10",
};

export function Icon({ name }: { name: keyof typeof PATHS }) {
  return (
    <svg class={`icon icon-${name}`} viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}

export function Logo() {
  return (
    <svg class="logo" viewBox="0 0 20 20" aria-hidden="true">
      <path d="M10 1c3.5 4 7 7.3 7 11a7 7 0 0 1-14 0c0-3.7 3.5-7 7-11z" />
      <path d="M6.5 14.5h7M6.5 11.8h4.5M8 9.1h2" />
    </svg>
  );
}
