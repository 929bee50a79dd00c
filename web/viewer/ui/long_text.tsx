import { useMemo } from "preact/hooks";

/** In characters. A block ends with the line that reaches this size. */
const BLOCK_SIZE = 20_000;

function blocksOf(text: string): { text: string; lines: number }[] {
  const blocks = [];
  for (let start = 0, end = 0; start < text.length; start = end) {
    let lines = 0;
    for (; end < text.length && end - start < BLOCK_SIZE; lines++) end = text.indexOf("\n", end) + 1 || text.length;
    blocks.push({ text: text.slice(start, end), lines });
  }
  return blocks;
}

/**
 * Preformatted text, of which the browser lays out only the blocks in sight. All of it can still be found, selected
 * and copied. Laying out the 30 MB that 10,000 C++ addresses can give would take seconds.
 */
export function LongText({ text }: { text: string }) {
  const blocks = useMemo(() => blocksOf(text), [text]);
  if (blocks.length < 2) return <>{text}</>;
  return (
    <>
      {blocks.map((block, at) => (
        <span key={at} class="text-block" style={{ "--lines": block.lines }}>
          {block.text}
        </span>
      ))}
    </>
  );
}
