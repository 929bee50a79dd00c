const KEYWORDS =
  "auto|break|case|class|const|continue|def|default|defer|do|else|enum|fn|for|func|function|if|impl|inline|let|loop|match|" +
  "namespace|pub|return|static|struct|switch|template|typename|using|var|while";

/** Comments, strings and keywords, as most languages that compile to native code spell them. */
const TOKEN = new RegExp(`(//.*|/\\*.*?(?:\\*/|$)|"(?:[^"\\\\]|\\\\.)*"|\\b(?:${KEYWORDS})\\b)`);
/** Minified code has lines of megabytes. */
export const LONGEST_LINE = 2000;

/** One line of source code, lightly coloured. */
export function Code({ text }: { text: string }) {
  const kind = (token: string) => (token.startsWith("/") ? "comment" : token.startsWith('"') ? "string" : "keyword");
  const parts = text.slice(0, LONGEST_LINE).split(TOKEN);
  return (
    <code>
      {parts.map((part, index) => (index % 2 === 0 ? part : <span class={`token-${kind(part)}`}>{part}</span>))}
      {text.length > LONGEST_LINE && "…"}
    </code>
  );
}
